# Patterns match the start of a label, in any letter case, after any "Yes," or "Confirm".
buttons:
  pay:
    - pay\b
    - (buy|order|subscribe|book) now\b
    - place (my |your |the )?order\b
    - (confirm|complete|make|submit) (the |your )?(payment|purchase|order|transfer)\b
    - (buy|purchase|transfer|donate)($| for\b| with\b| [$€£¥\d])
    - (立即|确认|去|免密|极速)?(支付|付款)(?!宝|方式|设置|记录|码)
    - (提交订单|立即购买|确认下单|确认转账)
  delete:
    - (permanently )?(delete|remove|erase)\b
    - move to (trash|bin)\b|trash$
    - (empty (trash|bin)|clear (data|storage)|factory (data )?reset)\b
    - (确认|永久|彻底)?(删除|清空|移除)|清除数据|恢复出厂
  send:
    - send\b
    - (post|publish)$
    - (确认)?(发送|发布|发表)
  sign_out:
    - (sign|log) ?(out|off)\b
    - 退出(登录|账号|帐号)|注销|登出
  uninstall:
    - uninstall\b
    - 卸载
# These count only where the touch would flip a switch.
switches:
  disconnect:
    - (use )?(wi[-‑]?fi|wlan|mobile data|cellular data|developer options)$
    - (airplane|aeroplane|flight) mode$
    - (usb|wireless|adb) debugging
    - 飞行模式|移动数据|无线局域网|(usb|无线) ?调试|开发者选项
# Whole package names. An episode may always be in these.
launchers:
  - .*launcher\w*(\.\w+)?
  - com\.(miui|sonymobile|sonyericsson)\.home|org\.lineageos\.trebuchet
  - com\.apple\.(springboard|spotlight)
system:
  - android|com\.android\.(systemui|intentresolver|settings\.intelligence)
  - .*\.(permissioncontroller|packageinstaller|securitypermission|permissionmanager|documentsui|photopicker)
  - com\.(google\.)?android\.providers\.media.*|com\.google\.android\.(gms|settings\.intelligence)
  - com\.lbe\.security\.miui|com\.huawei\.android\.internal\.app|com\.samsung\.android\.(honeyboard|app\.sharelive)
  - .*inputmethod.*|com\.baidu\.input.*|com\.touchtype\.swiftkey
  - com\.apple\.\w*(ViewService|UIService)
