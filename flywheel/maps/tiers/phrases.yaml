# What a request may say beside an app's own labels. A word that is in neither place keeps the map from
# changing anything, so leaving a word out is always safe.
filler: [the, a, an, my, me, this, in, of, for, to, at, under, now, right now, right away, again, back, just, thanks,
         thank you, i want to, i would like to, on my phone, on this phone, on the phone, app, switch, toggle, setting,
         current, currently, 给我, 把, 将, 的, 里, 中, 在, 一下, 吧, 了, 我的, 现在, 当前, 开关, 功能, 应用, 谢谢]
# These are fillers too. With one, a question mark does not make a question.
polite: [please, pls, plz, can you, could you, would you, will you, 请, 麻烦, 帮我]
# Before a choice, these make it a time or a bound: "in 5 minutes".
about: [in, under, for]
"on": [turn on, switch on, enable, activate, "on", 打开, 开启, 启用, 开]
"off": [turn off, switch off, disable, deactivate, "off", 关闭, 关掉, 关上, 停用, 禁用, 关]
set: [turn, set, change, make, choose, select, pick, use, 设置为, 设置成, 设为, 设成, 改为, 改成, 调为, 调成, 调到, 换成, 切换到, 选择, 改, 设, 设置]
open: [open, go to, go back to, show, take me to, navigate to, launch, 打开, 进入, 前往, 去]
page: [page, screen, tab, 页面, 界面]
settings: [settings, options, 设置]
# The first kind is answered by a switch's state, the second by a choice too, and the third only by a value.
ask: [is, are, whether, tell me, look up, check if, check whether, or,
      是否, 是不是, 有没有, 吗, 是, 还是, 着, 查看, 查询, 告诉我]
ask_what: [what, "what's", which, how much, how many, 多少, 什么, 哪]
ask_else: [where, when is, who]
# With one of these, what is wanted depends on more than words can settle.
hedge: [not, "no", never, "don't", dont, without, except, but, if, unless, when, whenever, until, while, after, before, only,
        otherwise, else, instead, provided, in case, case, as long as, depending, later, tomorrow, tonight, keep, leave, undo,
        how do, how can, how to, should, why, every, kidding, 怎么, 如何, 每,
        不, 别, 勿, 没, 除, 如果, 要是, 假如, 若, 否则, 但, 的话, 之后, 以后, 之前, 的时候, 保持, 明天, 稍后]
# Text to type that has one of these is described, and not spelt out.
vague: [something, anything, whatever, nothing, blank, empty, default, random, same, match, other, another, previous,
        original, old, new, it, its, that, his, her, their, our, your, mine, today, uppercase, lowercase, be, and,
        earlier, more, less, longer, shorter,
        一个, 随便, 随机, 默认, 空, 原来, 一样, 今天, 它, 他, 她, 那]
# Apps and people have many words for making a thing.
new: [new, add, create, compose, put, set a, set an, set up, make a, make an, write a, write an, start a, start an,
      新, 新建, 添加, 新增, 创建]
# A switch may be called by its label without these. One that has no other words stands for its screen.
enabling: [use, enable, allow, show, "on", active, 使用, 启用, 开启, 允许, 显示]
