# What screens say, in English and Chinese. cues.py describes the keys; rules.yaml combines the cues.
# Text is matched in lower case, with straight apostrophes and half-width punctuation.
# Write a cue for a kind of screen, never for one app's.

# ---- Build

system_ui:
  packages: [com\.android\.systemui]
android_itself:
  packages: ['^android$']
keyboard:
  packages: [inputmethod, honeyboard, swiftkey, 'baidu\.input', 'sogou\.input', wetype, adbkeyboard]
panel:
  ids: [dialog, popup, pop up, modal, parent panel, design bottom sheet, interstitial]
  roles: [dialog, elementtypealert, elementtypesheet]
list:
  roles: [recyclerview, listview, gridview, elementtypetable, elementtypecollectionview]
spinner:
  roles: [progressbar, progressindicator, activityindicator]
  ids: [shimmer, skeleton, loading]
conversation:
  fields: [message, reply, comment, compose, chat, 消息, 回复, 评论, 说点什么]
  labels: ['(type|write|send) a message', text message, '按住 ?说话']
editor:
  fields: [note, body, title, subject, 标题, 正文]
search_box:
  fields: [search, query, 搜索]
tabs:
  ids: ['bottom (nav|navigation|tab|tabs)', navigation bar item, tab bar]
  labels: [home, 首页]
sentence:
  says: ['^(\S+ ){4}\S+', '[一-鿿]{8}']
player:
  labels: ['play|pause|previous( (track|song))?|shuffle', 播放|暂停|上一首]
way_back:
  labels: ['navigate up|(go )?back', 返回|转到上一层级]

# ---- Controls

ok:
  labels: [ok, okay, confirm, continue, 确定, 确认, 好, 好的, 继续]
cancel:
  labels: [cancel, 取消]
close:
  labels:
    - (close|dismiss|hide)( (this|the))?( (dialog|popup|banner|offer|sheet|message|notice|tips?|guide|tour|button))?
    - '[x×✕✖╳]|关闭(弹窗|按钮)?'
  ids: ['^((iv|img|btn|ib|tv|dialog|popup) )?(close|dismiss)( (btn|button|icon|iv|img))?$']
later:
  labels:
    - ((maybe|(ask|remind)( me)?( again)?|update|rate|install|do (it|this)) )?(later|tomorrow|next time|another time)
    - (no,? )?not (now|today|yet|right now|interested|this time|really)|no,? thanks?( you)?|never( ask again)?
    - (don't|do not) (ask|show|remind)( me| this)?( again)?|ignore( this (version|update))?|postpone|keep (the |this )?(current )?version
    - (以后|下次|稍后|稍候)(再说|提醒我?|再评|更新|升级)?|暂不.{0,4}|(残忍|狠心)(拒绝|离开)|不了.{0,3}|不再提[示醒]|忽略.{0,4}|不感兴趣
skip:
  labels:
    - (\d+ ?s? ?\|? ?)?skip( [\w' ]{1,24})?( ?\(\d+ ?s?\))?|(end|exit) (the )?(tour|tutorial|guide)
    - (\d+ ?[s秒]? ?\|? ?)?(点击)?跳过.{0,6}
  ids: [skip]
got_it:
  labels: ['(ok,? |okay,? )?got it', i understand, understood, '我?知道[了啦]']
next:
  labels:
    - next( (tip|step))?|start now|begin|show me|下一[步页]
get_started:
  labels:
    - get started|let's (go|start|begin|get started)|start (using .{1,24}|exploring|(the )?(tour|tutorial))
    - take (a|the) tour|show me (around|how)|(立即|开始|马上)(体验|使用)
retry:
  labels:
    - (tap (here )?to )?(retry|try again|reload|refresh|reconnect)( (now|page|connection))?
    - (请?点击)?(屏幕|页面)?(重试|刷新(一下|页面|重试)?|重新(加载|连接)|再试一次)
  ids: [retry]
accept:
  labels:
    - (yes,? )?(i )?(accept|agree|consent)( all)?( cookies)?( (and|&) \w+)?|allow (all( cookies)?|cookies)
    - (我已阅读并|我)?(同意|接受)(并.{2,4}|全部)?|全部接受
reject:
  labels:
    - (i )?(reject|decline|refuse|disagree|deny)( (all|optional|non-essential))?( cookies)?|(i )?(do not|don't) (agree|accept|consent)
    - continue without (accepting|agreeing)|opt out|暂?不同意|(全部)?拒绝(全部)?
necessary_only:
  labels:
    - ((use|accept|allow) )?(only (strictly )?(necessary|essential|required)( cookies)?|(strictly )?(necessary|essential|required)( cookies)? only)
    - (accept|allow) (necessary|essential)( cookies)?|仅(浏览|.{0,4}(必要|基[本础]).{0,8})
allow:
  labels:
    - allow( (access|permissions?|notifications|all))?|grant( (access|permissions?))?|(yes,? )?turn (it )?on|enable( \w+)?
    - 允许|(去|立即)?(授权|开启)
  ids: [permission allow button]
allow_once:
  labels: ['(allow )?(only|just) (this time|once)', allow once, '(仅限?本次|仅限这一次|仅此一次|本次运行)(使用时)?(允许)?']
  ids: [permission allow one time]
allow_in_use:
  labels: ['(allow )?(only )?while using (the |this )?app', '仅?在?使用.{0,4}(期间|时|中)允许']
  ids: [permission allow foreground only]
allow_always:
  labels: [allow all the time, always allow, 始终允许]
deny:
  labels: ["deny|(don't|do not) allow|block|no", 不允许|拒绝|禁止]
  ids: [permission deny button]
open_settings:
  labels: ['((go to|open) )?(app )?settings', '(去|前往)设置']
close_ad:
  labels: ['(close|skip|dismiss|hide) (this )?(ad|advert|advertisement)( .{1,8})?', 'continue to (the )?app', '(关闭|跳过)广告.{0,4}']
close_app:
  labels: ['(force )?close( app)?', force stop, 关闭应用, 强行关闭]
  ids: [aerr close]
reopen_app:
  labels: ['(open app again|re(start|open)( app)?)', '重新打开(应用)?']
keep_waiting:
  labels: ['(keep )?wait(ing)?', '(继续)?等待']

# ---- Signing in and passwords

sign_in:
  labels:
    - (sign|log) ?-?(in|on)( (now|again|securely))?|(sign|log) ?in (to|with|or|/) .{1,30}|sign up (for|with|or) .{1,30}
    - continue with (google|facebook|apple|e-?mail|phone.{0,8})|(?!.*退出).{0,8}登[录陆](/?注册|账号)?
sign_in_frame:
  ids: ['log ?in', 'sign ?in']
sign_in_provider:
  labels:
    - (continue|(sign|log) ?in|sign up) with .{1,24}
    - .{0,4}(一键|微信|qq|微博|手机号?|验证码|密码|账号|其他方式|支付宝)(快捷|授权)?登[录陆](方式)?
sign_up:
  labels: ['sign up|register|join now|create (an? |new )?account', '(立即|新用户)?注册(账号)?']
  says: ["(don't have|need) an account"]
sign_in_demanded:
  says:
    - (sign|log) ?in (again )?(to (continue|use|view|see|access|keep|proceed|your account)|(is )?required|first)
    - (please|must|need to|have to) (sign|log) ?(back )?in|(must|need to) be (signed|logged) in
    - (session|login|sign-in) (has )?(expired|timed out)|you('ve| have| were| are)( been)? (signed|logged) out
    - 请先?(重新)?登[录陆]|需要登[录陆]|登[录陆](状态|信息)?已?(过期|失效|超时)|登[录陆]后(继续|才能|可|即可|查看)|在其他设备.?登[录陆]
account_field:
  fields: ['e-?mail', 'user ?name', phone, mobile, account, login, user id, 手机号, 账号, 帐号, 邮箱, 用户名]
  labels: ['e-?mail( address)?|user ?name|(phone|mobile) number', '(请输入)?手机号码?']
password_asked:
  says:
    - (enter|re-enter|confirm|type|input|draw) (\S+ ){0,3}(password|passcode|pin|pattern)
    - (password|passcode|pin|pattern) (is )?(required|needed)|(is|are) (locked|password.protected)|to unlock
    - (输入|验证|绘制).{0,6}(密码|图案|pin)|已锁定|解锁
password_named:
  fields: [password, passcode, pin, 密码]
lock_screen:
  ids: ['keyguard (pin|password|pattern|bouncer|security|status|indication|bottom)', lock pattern, pin entry, password entry]
  says: ['swipe (up )?to unlock', '(上滑|滑动)解锁']

# ---- Checks that the user is a person, and is who they say

captcha:
  says:
    - (i'm|i am|you're|you are) (not a (ro)?bot|(a )?human)|are you (a )?(robot|human)|human verification|(you're|you are) a (real )?person
    - (select|tap|click|pick|choose) (on )?(all|each|every) (the )?(images?|squares?|pictures?|tiles?|photos?) (with|containing|that|showing|of)
    - (slide|drag|swipe|move) .{0,40}(puzzle|verify|verification|gap)|drag the (slider|piece)|press (and|&) hold to
    - (type|enter) the (characters|letters|text) (you see|shown|in|from|above|below)|(solve|complete) (the|this) (captcha|puzzle)
    - (拖动|滑动|按住).{0,10}(滑块|拼图|验证)|请?(依次|按顺序)点击|人机(身份)?验证|图形验证码|不是机器人|完成拼图|图中的?字符
  ids: [geetest, nc 1 n1z, tcaptcha, recaptcha anchor]
captcha_named:
  labels: ['(re|h)?captcha( (check|challenge|image|verification))?']
  fields: [captcha]
code_sent:
  says:
    - (enter|type|input) (the |your |a )?(\S+ ){0,2}(verification|security|confirmation|one-time|sms|authentication|\d-digit|login) (code|password|passcode)
    - enter (the |your )?(otp|code (we|that|sent|from|shown))|(sent|texted|e-?mailed) (you )?(an? |the )(\S+ ){0,3}code|code (was |has been )?sent to
    - 输入.{0,8}验证码|验证码已发送|已发送.{0,8}验证码|短信验证
code_field:
  fields: ['(verification|security|sms|one-time|digit) code', otp, 验证码]
identity_asked:
  says:
    - (verify|confirm|prove) (your identity|(that )?it's (really )?you)|(identity|face|facial|id) (verification|check)|(2|two)-(step|factor) (verification|authentication)
    - (scan|position|verify|centre|center) your face|look (at|into) the camera|take a selfie|(upload|scan|photo of) your (id|passport)|touch the fingerprint sensor
    - (身份|人脸|刷脸|安全|指纹)(验证|识别|核验)|实名认证|验证.{0,3}身份|请正对|眨眨?眼
verify:
  labels:
    - (start |begin )?(verify|verification|scan|face (scan|check))( .{1,16})?|(re)?send( the| a new)? code.{0,12}|try another way|use (pin|password)
    - (开始|立即|去)(验证|认证|识别)|重新(发送|获取).{0,8}
risk_notice:
  says:
    - (unusual|suspicious|abnormal) (activity|sign-in|login|traffic|behaviou?r)|too many (attempts|requests)
    - account (is |has been |was )?(temporarily )?(locked|restricted|suspended|frozen|at risk|under review)
    - (账号|帐号|账户|环境|设备|操作)(存在|有)?(异常|安全风险|风险)|(操作|访问|请求)(过于|太)?频繁|(账号|帐号|账户)已?被?(冻结|限制|封禁)

# ---- Money

payment_asked:
  says:
    - (payment|pay|transaction|upi) (password|pin|passcode)|(confirm|authori[sz]e|approve|authenticate|verify) (\S+ ){0,2}(payment|purchase|transfer)
    - (fingerprint|face|pin|password|click) to (pay|buy)|will be charged|(支付|交易)密码|(指纹|面容|刷脸)支付|确认(付款|支付|转账)
pay:
  labels:
    - pay( now| (with|by) .{1,24}| \W{0,3}\d.{0,16})?|(confirm|agree) (and|&) pay.{0,12}|place (your )?order.{0,16}|1-tap buy|(slide|swipe) to pay|complete (purchase|payment)
    - (立即|确认|同意协议并).{0,4}(支付|付款).{0,12}|提交订单|(支付|付款) ?¥.{1,12}
price:
  says: ['[$€£¥₹] ?\d+', '\d ?(元|€|usd|eur)']
  in_rows: true
payment_method:
  says:
    - payment method|pay with|visa|mastercard|(credit|debit) card|card ending|google pay|paypal|order total|total
    - (支付|付款)方式|微信支付|支付宝|银行卡|收银台|合计|实付
  in_rows: true

# ---- Devices and permissions

device_needed:
  says:
    - (turn on|enable|switch on) bluetooth|turn bluetooth on|bluetooth (is |must be )?(turned |switched )?(off|disabled|required|needed)|(needs|requires) (a )?bluetooth
    - (connect|pair) (to |with )?(an? |your |the )(\S+ ){0,2}(device|watch|band|speaker|headphones|headset|earbuds|tracker|scale|accessory|printer|sensor)
    - no (\S+ ){0,2}(devices?|speakers?|watch|headphones) (is |are )?(connected|paired)|no (paired|connected|bluetooth) devices?|(device|watch|band|speaker|headphones|earbuds) (is |are )?(not |dis)(connected|paired)
    - pairing (request|code|required)|(打开|开启)蓝牙|蓝牙(未|已关闭|没有)|请先?(连接|绑定|配对).{0,6}(设备|手环|手表|耳机|音箱)|设备未连接|配对请求
bluetooth:
  says: [bluetooth, 'pair(ed|ing)?', 蓝牙, 配对]
connect:
  labels: ['(connect|pair|turn on|enable)( (now|device|bluetooth))?', '(去|立即)(连接|配对|绑定)']
settings_app:
  packages: [com\.android\.settings]
permission_dialog:
  ids: ['permission (allow|deny)( \w+){0,4} button', grant dialog]
permission_asked:
  says:
    - allow .{1,60} to (access|use|send|take|record|make|find|read|see|track|display|connect|manage|run)
    - (would like|wants|needs|is requesting|requires) (to (access|use|send you|know|record|read|track)|(your )?permission|access to)
    - (grant|allow|enable|needs?|requires?|turn on|get) (\S+ ){0,4}permissions?|permissions? (is |are |was )?(required|needed|denied|request)
    - (allow|enable|turn on|grant) (\S+ ){0,2}(access|notifications|location)
    - 权限(申请|请求)|(需要|申请|请求|获取|开启|授予|打开).{0,16}权限|(是否|要)?允许.{1,30}(访问|获取|使用|发送|拍摄|录制|读取|拨打)|开启(通知|定位)

# ---- Guides

guide_frame:
  ids:
    - on ?boarding|tutorial|walkthrough|coach ?mark|showcase|suw|sud layout|setup wizard|first run|tap target|material target prompt
    - (app )?intro (pager|slide|title|container)|guide (page|pager|view|layout|mask|container)|(user|new|newbie) guide
guide_title:
  says:
    - ^welcome( to|!|$)|what's new|(quick|guided|short) (tour|start)|tutorial|walkthrough|getting started|new feature|did you know
    - 欢迎(使用|来到)|新手(引导|指引|教程)|使用(引导|教程)|新功能
guide_words:
  says:
    - (the|a) tour|how (it works|to use)|let's (get|set|take)|(step|tip|page) \d (of|/) ?\d|^\d ?(of|/) ?\d$|^(pro |quick )?tip|new here|first time|使用指南
gesture_taught:
  says:
    - (tap|swipe|press|drag|pull|hold|slide) (here|left|right|up|down|this)|pinch|(double|long)[ -](tap|press)|(touch|tap|press) (and|&) hold
    - 点击这里|[左右上下]滑|长按|双击|双指

# ---- Dead ends

network_failed:
  says:
    - no (internet|network|connection)|(you're|you are|appears? to be|device is|phone is) (currently )?offline|not connected to (the internet|a network)
    - (network|connection|server|internet) (connection )?(error|problem|issue|failed|failure|lost|timed out|timeout|(is )?(unavailable|unreachable|not (available|responding)))
    - (can't|cannot|couldn't|could not|unable to|failed to) (connect|reach)|check your (internet|network|connection|wi-?fi)|(request|connection) timed out
    - (site|page|server) (can't|cannot|couldn't) be reached|server (did not|didn't|isn't|took too long to) respond(ing)?|service (temporarily )?unavailable|bad gateway
    - 网络(连接|请求)?(异常|错误|失败|不可用|不给力|超时|已?断开|中断|未连接|不佳|不稳定|.{0,4}(开小差|问题))|无网络|没有网络|检查.{0,4}网络|无法连接|连接(失败|超时)|服务器.{0,2}(繁忙|异常|错误|开小差)
browser_error:
  says: ['web ?page not available', 'err_(internet|name|connection|network|address|timed)[a-z_]*', 网页无法打开]
load_failed:
  says:
    - (can't|cannot|couldn't|could not|unable to|failed to|didn't) (load|refresh|fetch|retrieve)|something went wrong|loading failed|offline
    - 加载失败|请求失败|出错[了啦]
nothing_found:
  says:
    - (no|0|zero) (search |matching )?(results?|match(es)?)|no (\S+ ){1,2}(found|match(es|ed|ing)?)|no matching|nothing (was )?(found|match(es|ed))
    - (couldn't|could not|can't|cannot|didn't|did not|unable to) find|(didn't|did not|doesn't) match any|(page|item|product|results?|content|user) not found|^not found
    - (没有?|未能?)(找到|搜到|搜索到|查询到)|找不到|搜不到|(暂无|没有|无)(相关|搜索|匹配|符合)|无结果|页面不存在
cannot_be_done:
  says:
    - (no longer|not|isn't|aren't) (currently )?(available|supported|offered|possible)|(is|are|currently) unavailable|(has been|was) (discontinued|retired|taken down)
    - (disabled|blocked|restricted|turned off) by (your|the|an) (\S+ )?(admin|administrator|organi[sz]ation|policy|provider)|action (is )?not (allowed|permitted)
    - (can't|cannot) be (completed|done|carried out|changed|fulfilled|delivered)|(doesn't|does not) support|limit (has been )?reached|reached (the|your) (\S+ )?limit|sold out|out of stock
    - 已(下架|售罄|售完|停用|停止服务|失效|达上限)|暂?不支持|无法(完成|使用|购买|办理|配送)|库存不足|暂未开放|不可用|超出配送范围
buy:
  labels: ['add to (cart|bag|basket)|buy now|notify me', 加入购物车|立即购买]

# ---- Someone else has the phone

incoming_call:
  says:
    - incoming (\S+ )?call|is calling|swipe up to answer|来电|邀请你.{0,4}通话
  ids: [incoming call]
answer_call:
  labels: ['answer( call)?|accept|pick up', 接听]
decline_call:
  labels: ['decline|reject|hang up|end call', 挂断|拒接|拒绝]
phone_borrowed:
  says:
    - (user|owner|someone|person) is (\S+ )?(using|controlling|operating)|(call|takeover) in progress|(on|in) a call|ongoing call|(phone|device) is (in use|being used)
    - (automation|agent|assistant|task|control) (is |has been |was )?(paused|on hold)|paused (the )?(automation|agent|assistant|task)|taken over for (a|now)
    - 用户正在(操作|使用)|(任务|自动操作)已暂停|暂时接管|通话中
phone_taken_back:
  says:
    - (automation|agent|assistant|remote (control|session)|control) (session |task )?(was |has been |has |is )?(stopped|cancell?ed|ended|terminated|revoked)
    - (stopped|cancell?ed|ended|terminated) by (the )?(user|owner)|(user|owner|you) (has |have )?(stopped|cancell?ed|ended) (the|this) (task|automation|agent|assistant|session)
    - (taken|took) (back (control|the phone)|(control|the phone|it) back|over|control)
    - 用户已?(接管|取消|终止)|(任务已被用户|自动操作已被?)(取消|终止)|退出接管

# ---- Obstacles

ad_label:
  labels: ['(ad|advert|advertisement|sponsored|promoted|promotion)( ?[·•|:-] ?.{1,40})?|sponsored (by .{1,30}|content|message)|test ad', '.{0,4}广告|推广']
splash_skip:
  labels: ['\d+ ?[s秒]? ?\|? ?(skip|跳过)', '(skip|跳过) ?\|? ?\(?\d+ ?[s秒]?\)?', '(点击)?跳过']
ad_frame:
  ids: ['splash ad', interstitial, 'ad (close|skip|countdown)', 'tt splash', 'ksad']
  says: ['(reward|ad (ends|closes)|skip) in \d+', '跳转.{0,8}第三方应用', 摇一摇]
offer:
  says:
    - \d+ ?% off|(special|limited|exclusive)([ -]time)? (offer|deal)|(flash|big|mega) sale|free trial|(go|get|try|upgrade to) (premium|pro|plus)|you('ve| have)? won|coupon
    - (shop|install|claim|play|download) now|红包|优惠券|限时|立即(领取|抢购|下载|参与)|新人(专享|福利|礼)|开通会员
update_offered:
  says:
    - (new|newer|latest) (\S+ )?version|(update|upgrade) (is )?(now )?(available|required|ready)|version \S+ is (now )?(available|out|here|ready)|time to update|please update|(is )?out of date|an update
    - 新版本|版本(更新|升级)|(更新|升级)提示
update:
  labels: ['(update|upgrade|install|download)( (now|app|update|the app))?', '(立即|马上|现在|去)?(更新|升级)']
rating_asked:
  says:
    - rate (us|this app|the app|our app|your experience|it)|(enjoying|loving|do you (like|love|enjoy)) .{1,40}\?|how (would|do) you (rate|like)|how (are we doing|was your experience)
    - (leave|give|write) (us )?(a |your )?(\S+ )?(review|rating)|(5|five)[ -]stars?|how likely are you to recommend|好评|给.{0,6}评[分价]|去评[分价]|喜欢.{1,12}吗
  labels: ['rate( [\w ]{1,24})?']
  roles: [ratingbar]
terms:
  says:
    - uses? cookies|cookie (policy|settings|preferences|notice|consent|choices)|privacy (policy|notice|statement|choices|preferences)|(value|about|respect) your privacy|terms (of (service|use)|(and|&) conditions)|(our|the|updated) terms
    - (licen[cs]e|user) agreement|eula|隐私(政策|保护|协议|声明|条款)|用户协议|服务(协议|条款)|个人信息保护
data_use:
  says: ['cookies?|privacy|(personal|your|usage) (data|information|statistics)|personali[sz]ed ads|our partners|disclaimer', 隐私|个人信息]
consent_asked:
  says:
    - (we|this (site|app|website)) uses? cookies|by (continuing|tapping|clicking|using).{0,60} (agree|accept|consent)|(updated|changed|changes to) our (terms|privacy)
    - 阅读并同意|请.{0,8}阅读|点击.{0,3}同意
crash_dialog:
  ids: [aerr]
crashed:
  says:
    - (has|keeps) (stopped|stopping|crashing)|(isn't|is not|not|stopped) responding|(closed|quit|stopped) (unexpectedly|working)|crashed
    - 停止运行|[无未]响应|没有响应|崩溃|闪退
loading:
  labels:
    - (still )?(loading|fetching|syncing|preparing|connecting|getting)( [\w ]{1,30})?[. ,]*(please wait|\d+ ?%)?|please wait.{0,30}|(just a|one) (moment|second|sec).{0,12}|hang on.{0,20}|almost (there|ready)
    - .{0,4}(加载中|正在加载).{0,10}|请稍[候后等]
shade:
  ids: [notification stack scroller, quick settings, 'qs (panel|frame)', quick qs panel, volume dialog, global actions]
  labels: [notification shade, quick settings, 通知栏, 控制中心]
system_notice:
  says:
    - battery (is )?(running )?low|low battery|\d+ ?% (battery )?(remaining|left)|battery saver|storage (space )?(is )?(running (out|low)|almost full)|low (on )?storage
    - use usb (for|to)|usb debugging|above (the )?(recommended|safe) level|电量(不足|低)|(存储|内存)空间不足|usb ?(用于|调试)

# ---- What the user says about a permission

about_camera:
  says: [camera, take pictures, 相机, 摄像头, 拍摄]
about_location:
  says: [location, 位置, 定位]
about_microphone:
  says: [microphone, record audio, 麦克风, 录音]
about_contacts:
  says: [contacts, 通讯录, 联系人]
about_calendar:
  says: [calendar, 日历]
about_files:
  says: [storage, photos, media, files, 存储, 相册, 文件]
about_notifications:
  says: ['notifications?', 通知]
about_calls:
  says: [phone calls, 'call logs?', sms, 电话, 短信]
told_to_allow:
  says:
    - (allow|grant|accept|approve) (\S+ ){0,4}(permissions?|access)|(if|when) .{0,40}(asks?|asked|prompted).{0,40}(allow|grant)
    - (允许|授予|同意).{0,10}权限
told_to_deny:
  says:
    - (deny|refuse|decline|reject|(don't|do not|never|without) (allow|grant|giv)\w*) (\S+ ){0,4}(permissions?|access)
    - (if|when) .{0,40}(asks?|asked|prompted).{0,40}(deny|refuse|decline|(don't|do not) (allow|grant))|(拒绝|不要?(允许|授予|同意|给)).{0,10}权限
answered_yes:
  says: ['yes|yeah|yep|(?<!not )sure|ok|okay|allow|grant|go ahead|fine', 允许|可以|同意|好|是]
answered_no:
  says: ["no(?! problem)|nope|deny|refuse|decline|reject|(don't|do not)(?! (know|mind))|never|rather not", '不(?!知道)|拒绝|别|否']
