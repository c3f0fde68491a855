name: Launcher
package: com.android.launcher3
activity: .uioverrides.QuickstepLauncher
accent: "#3f6fb5"
pages:
  main:
    body: [{apps: installed}]
  recents:
    title: Recent apps
    body: [{apps: running}]
