# Patterns, in any letter case. An icon with no words is judged by the words of its id.

# What a crawl does not tap, beside what the guard forbids, under the reason that the map records.
# These match the start of a label.
avoid:
  it would save or confirm something:
    - (save|apply|submit|confirm|accept|agree|allow|approve|grant|finish|proceed|keep|use|set as|make)\b
    - (ok|okay|yes|done|next|continue|got it|i agree|set|create|add|check|tick)$
    - 保存|应用$|提交|确[定认]|同意|允许|接受|完成$|继续|下一步|好的?$|是$|知道了|我知道|设为|使用$|(立即|马上|一键|去)(?!看)
  it would add to the user's things:
    - add to (?!(a )?(playlist|album|collection|folder|list))|add (friend|all)\b|(duplicate|copy|paste|import|restore)\b
    - (un)?(like|dislike|love|heart|star|favou?rite|bookmark|pin|vote|upvote|downvote|praise|collect)($|[ ,.(])
    - (un)?(follow|subscribe|join|rate|claim|redeem|reserve|book|order|enrol+|register|invite|poke|rsvp|retweet|repost)\b
    - (following|liked|saved|joined|subscribed|get|thumbs? ?(up|down)|check[- ]in|plus|minus|increase|decrease)$
    - 加入|加购|添加(到|至|好友|关注)|[+＋]|(取消|已)?(点?赞|喜欢|收藏|关注|订阅|置顶|想看|想读|在看)[\s\d.万+]*$|回关|踩$|投币|打赏
    - 领|收取|抢|签到|打卡|预[约订定]$|报名|兑换|抽奖|邀请|复制|粘贴|导入|恢复|转发|拍一拍|再来一单|下单
  it would start or stop something:
    - start(?! (a |new )?(chat|conversation|page|screen|time|date))\b
    - (play|pause|resume|stop|shuffle|repeat (all|one)|skip|previous|rewind|record|shutter|capture|take|snooze|lap)\b
    - (run|scan|sync|refresh|download|upload|install|update|upgrade|export|print|cast|back ?up now|optimi[sz]e|boost)\b
    - (call|dial|video call|voice call|answer|go live|hold to|sos|emergency (call|sos)|share|ring|navigate to)\b
    - (restart|reboot|power off|shut ?down|force stop|lock now|quit|exit)\b
    - (全部|随机|顺序)?播放(?!列表|历史|记录|设置)|暂停|停止|开始(?!时间|日期)|启动|[上下]一[首曲集]|录[音制像屏]$|拍[照摄]$|计次
    - 扫一扫|扫描|同步|刷新|下载(?!管理|设置)|上传|安装|更新|升级|导出|打印|投屏|清理|优化|加速|分享
    - 呼叫|拨[打号]|打电话|(语音|音?视频)通话|接听|按住|紧急呼叫|重启|重新启动|关机|强[行制]停止|退出
  it would change or take away something:
    - (reset|clear|discard|forget|dismiss|undo|revoke|leave|end|empty|format|wipe|hide|move|mark|not interested)\b
    - (un)?(archive|block|mute|pair|link|bind|lock|friend)($| (?!screen))|(report|flag|decline|reject|deny|cancel \w)
    - (turn (on|off)|switch|toggle|enable|disable|(de)?activate|(dis)?connect|select|sort|swap)\b
    - 重置|还原|清[除空]|放弃|忽略|撤[销回]|解[除绑散]|格式化|隐藏$|移[动至到]$|标[记为]|不感兴趣|归档|拉黑|屏蔽|静音$|举报|拒绝|取消.
    - 开启|关闭.|打开$|启用|停用|禁用|切换|连接$|断开|配对|绑定|全选|排序
  it would begin to move money:
    - (withdraw|deposit|top[- ]up|sell|invest|repay|borrow|cash out)\b
    - (买入|卖出|转入|转出|提现|充值|还款|借款|出借)$
  it would sign in:
    - (sign|log) ?(in|up)\b|continue with
    - .{0,6}(登录|注册)$
  it is a key:
    - '[\da-z*#+=×÷%.−-]$'
    - \d ?[a-z]{3,4}$
  it only closes the screen:
    - (cancel|close|no|not now|later|no,? thanks)$
    - (取消|关闭|否|以后再说|暂不.*)$

# The start of a title under which a tap on any row makes a choice.
choosing:
  - (choose|select|pick|move to|add to|share|send to|forward|sort|open with|switch)\b
  - (wi[-‑]?fi|wlan|internet|bluetooth|pair new device|languages?|region|themes?|fonts?|wallpapers?|.*ringtones?)$
  - (无线局域网|蓝牙|.*语言|地区|主题|字体|壁纸|.*铃声|.*提示音)$
  - 请?选择|移动到|添加到|分享|发送[到给]|转发|排序|切换

# The rest match a whole label.

# These only open something. They are tapped in a dialog too, and where an icon has no more than an id.
opens:
  - (.* )?(settings?|preferences|menu|more|overflow|drawer|options|search|about|help|info|details?|profile|tab)( (icon|button|btn|open))?
  - .+ open|(more|ellipsis)[ -](horizontal|vertical)|ellipsis
  - .{0,4}(设置|详情|简介)|更多|菜单|搜索|关于|帮助

up:
  - (.* )?(navigate up|back|go back)( (icon|button|btn))?|up|(arrow|chevron) left
  - 返回.{0,3}|向上导航|转到上一层级

# The way out of a dialog that has no Back.
closes:
  - cancel|close|dismiss|not now|later|no|取消|关闭|否|以后再说

# On a screen that has one of these, a change does not count until it is pressed.
saves:
  - save|ok|done|apply|confirm|submit|set|保存|确[定认]|完成|提交|应用

# So many screens have these that they do not tell which one it is.
common:
  - ok|cancel|save|done|close|edit|add|search.*|more|more options|menu|help.*|settings|on|off|input|field
  - icon at .*|field at (top|middle) .*  # One at the bottom marks a chat.
  - 确定|取消|保存|完成|关闭|编辑|添加|搜索.*|更多.*|菜单|帮助|设置

# A page that is titled after the row that opened it, and offers one of these, shows one record of many.
of_a_record:
  - delete|remove|forget|unpair|rename|send|reply|add to (cart|basket|bag|playlist)
  - 删除|移除|取消配对|重命名|发送|回复|加入购物车
