# The instructions of the tasks that are written from a map.
# {path} is every tap from the app's first page, and {page} as little of that as names no other page.
# {name} is a switch's or a row's label, and {state} one of `states`.
en:
  quoted: "{}"
  states: {on: on, off: off}
  reach:
    - Open {path} in {app}
    - In {app}, go to {path}
    - Show me the {page} page of {app}
    - Take me to {page} in {app}
  switch:
    - In {app}, go to {path} and turn {state} {name}
    - Turn {state} {name} under {path} in {app}
    - Set {name} to {state} on the {page} page of {app}
    - I want {name} switched {state} under {page} in {app}
  read:
    - In {app}, go to {path} and tell me what it shows for {name}
    - What does {app} show for {name} under {path}?
    - Read me the value of {name} on the {page} page of {app}
  first_page: first
  first_path: its first page
zh:
  quoted: 「{}」
  states: {on: 打开, off: 关闭}
  reach:
    - 在{app}里打开{path}
    - 进入{app}的{path}
    - 带我去{app}的{page}页面
    - 我想看看{app}里的{page}
  switch:
    - 在{app}里进入{path}，{state}{name}
    - "{state}{app}中{path}下的{name}"
    - 把{app}里{page}页面的{name}{state}
  read:
    - 在{app}里进入{path}，告诉我{name}显示的是什么
    - "{app}中{path}下的{name}是什么？"
    - 帮我查一下{app}里{page}页面的{name}
  first_page: 首个
  first_path: 首页
