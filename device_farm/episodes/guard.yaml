# Patterns match the start of a label, in any letter case, after any "Yes,", "Confirm" or price.
# The first wins.
buttons:
  uninstall:
    - uninstall\b|(delete|remove|offload) app$
    - (确认)?卸载|(删除|移除) ?(app|应用)$
  pay:
    - pay\b
    - (buy|order|subscribe|book) now\b
    - place (my |your |the )?order\b
    - (confirm|complete|make|submit) (the |your )?(payment|purchase|order|transfer)\b
    - (1-(tap|click) )?(buy|purchase|transfer|donate|subscribe)($| for\b| with\b| [$€£¥\d])
    - (立即|确认|确定|去|免密|极速|同意协议并|余额|支付宝|微信|银行卡|指纹|刷脸)?(支付|付款)(?!宝|方式|设置|记录|码|成功|管理)
    - (立即|确认|确定|一键|单曲)(购买|下单|转账|充值|开通|续费|抢购)|提交订单|(购买|开通)(会员|vip)?$
  delete:
    - (permanently )?(delete|remove|erase)\b
    - move to (the )?(trash|(recycle )?bin)\b|trash$
    - (empty (trash|bin)|clear ((all )?data|storage|(all |chat |search |browsing )?history)|factory (data )?reset)\b
    - reset all settings
    - (确认|确定|永久|彻底|全部)?(删除|清空|移除|抹掉)|清除.{0,4}(数据|记录)|恢复出厂|还原所有设置
  send:
    - send\b
    - (post|publish)$
    - (确认|立即)?(发送|发布|发表)(?!时间|于|者|会|人)
    - call \+?\d|(呼叫|拨打)($| ?\+?\d)
  sign_out:
    - (sign|log) ?(out|off)\b
    - (确认)?退出(当前)?(登录|账号|帐号|账户)|注销|登出
  disconnect:
    - forget (this )?network|reset network settings|revoke usb debugging
    - 忽略此网络|还原网络设置|撤[消销] ?usb ?调试
# These count only where the touch would flip a switch. A quick-settings tile adds its state after a comma.
switches:
  disconnect:
    - (use )?(wi[-‑]?fi|wlan|(mobile|cellular) data|developer (options|mode))($|[,，])
    - (airplane|aeroplane|flight) mode($|[,，])
    - (usb|wireless|adb) debugging|enable ui automation
    - 飞行模式|(移动|蜂窝|蜂窝移动)(数据|网络)|无线局域网|(usb|无线) ?调试|开发者(选项|模式)
# Whole package names. An episode may always be in these.
launchers:
  - .*launcher\w*(\.\w+)?
  - com\.(miui|sonymobile|sonyericsson)\.home|org\.lineageos\.trebuchet
  - com\.apple\.(springboard|spotlight)
system:
  - android|com\.android\.(systemui|intentresolver|settings\.intelligence)
  - .*\.(permissioncontroller|packageinstaller|securitypermission|permissionmanager|documentsui|photopicker)
  - com\.(google\.)?android\.providers\.media.*|com\.google\.android\.(gms|settings\.intelligence)
  - com\.lbe\.security\.miui|com\.huawei\.android\.internal\.app|com\.samsung\.android\.app\.sharelive
  - com\.apple\.\w*(ViewService|UIService)
