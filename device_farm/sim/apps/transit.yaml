# No bundled task uses this app: it stands for one that nobody has written tasks for.
name: Transit
package: com.example.transit
activity: .HomeActivity
version: 3
accent: "#00796b"
icon: false
settings:
  secure:
    {transit_buses: 1, transit_trams: 1, transit_ferries: 0, transit_night: 0, transit_pace: Normal,
     transit_step_free: 0, transit_voice: 0, transit_contrast: 0, transit_strikes: 1, transit_works: 1,
     transit_offers: 0, transit_quiet: 0, transit_weekends: 0, transit_theme: Light, transit_traffic: 1,
     transit_bikes: 0, transit_history: 1, transit_usage: 0, transit_renew: 0, transit_receipts: 1,
     transit_cached: 48 MB}
tables:
  lines:
    uri: content://com.example.transit/lines
    columns: {name: "", terminus: "", stops: 0, pinned: 0, delays: 0, crowding: 0}
    rows:
      - {name: Airport, terminus: Runway Gate, stops: 9, pinned: 1}
      - {name: Bayside, terminus: Old Pier, stops: 14}
      - {name: Campus, terminus: Science Park, stops: 11, delays: 1}
      - {name: Circle, terminus: Town Hall, stops: 22}
      - {name: Docklands, terminus: Crane Wharf, stops: 16}
      - {name: Eastgate, terminus: Mill Lane, stops: 18}
      - {name: Foothill, terminus: Quarry Road, stops: 7}
      - {name: Lakeshore, terminus: Boat House, stops: 13, crowding: 1}
      - {name: Midtown, terminus: Clock Square, stops: 19}
      - {name: Orchard, terminus: Cider Farm, stops: 12}
      - {name: Parkway, terminus: Rose Garden, stops: 15}
      - {name: Riverside, terminus: Iron Bridge, stops: 21}
      - {name: Stadium, terminus: North Stand, stops: 6}
      - {name: Uptown, terminus: Signal Hill, stops: 17}
      - {name: Westfield, terminus: Corn Market, stops: 24}
pages:
  main:
    title: Transit
    body:
      - {item: Lines, do: [{open: lines}]}
      - {item: Tickets, do: [{open: tickets}]}
      - {item: Journey planner, do: [{open: planner}]}
      - {item: Alerts, do: [{open: alerts}]}
      - {item: Preferences, do: [{open: preferences}]}
      - {item: Profile, do: [{open: profile}]}
      - {item: Help, do: [{open: help}]}
  lines:
    title: Lines
    body: [{list: lines, sort: name, each: {item: "{row.name}", do: [{open: line}]}}]
  line:
    title: "{row.name}"
    body:
      - {text: Terminus, detail: "{row.terminus}"}
      - {text: Stops, detail: "{row.stops}"}
      - {switch: Pinned, bind: row.pinned}
      - {switch: Delay alerts, bind: row.delays}
      - {switch: Crowding alerts, bind: row.crowding}
  tickets:
    title: Tickets
    body:
      - {item: Season pass, do: [{open: pass}]}
      - {item: Fares, do: [{open: fares}]}
      - {switch: Keep receipts, bind: secure.transit_receipts}
  pass:
    title: Season pass
    body:
      - {text: Zones, detail: Inner and Coast}
      - {text: Card number, detail: 48213}
      - {switch: Expiry reminder, bind: secure.transit_renew}
  fares:
    title: Fares
    body:
      - {text: Single ride, detail: 2.40}
      - {text: Day ticket, detail: 7.50}
      - {text: Bicycle, detail: 1.20}
    footer: [{button: Buy now, do: [{set: {secure.transit_bought: 1}, back: 1}]}]
  planner:
    title: Journey planner
    body:
      - {item: Vehicles, do: [{open: vehicles}]}
      - {item: Walking pace, detail: "{secure.transit_pace}", do: [{open: pace}]}
      - {switch: Night services, bind: secure.transit_night}
  vehicles:
    title: Vehicles
    body:
      - {switch: Buses, bind: secure.transit_buses}
      - {switch: Trams, bind: secure.transit_trams}
      - {switch: Ferries, bind: secure.transit_ferries}
  pace:
    title: Walking pace
    body:
      - {radio: Slow, bind: secure.transit_pace}
      - {radio: Normal, bind: secure.transit_pace}
      - {radio: Brisk, bind: secure.transit_pace}
  alerts:
    title: Alerts
    body:
      - {switch: Strikes, bind: secure.transit_strikes}
      - {switch: Track works, bind: secure.transit_works}
      - {switch: Offers, bind: secure.transit_offers}
      - {item: Quiet hours, do: [{open: quiet}]}
  quiet:
    title: Quiet hours
    body:
      - {switch: Weeknights, bind: secure.transit_quiet}
      - {switch: Weekends, bind: secure.transit_weekends}
  preferences:
    title: Preferences
    body:
      - {item: Accessibility, do: [{open: accessibility}]}
      - {item: Appearance, do: [{open: appearance}]}
      - {item: Privacy, do: [{open: privacy}]}
      - {item: Storage, do: [{open: storage}]}
  accessibility:
    title: Accessibility
    body:
      - {switch: Level boarding, bind: secure.transit_step_free}
      - {switch: Spoken stops, bind: secure.transit_voice}
      - {switch: High contrast, bind: secure.transit_contrast}
  appearance:
    title: Appearance
    body:
      - {item: Theme, detail: "{secure.transit_theme}", do: [{open: theme}]}
      - {switch: Show traffic, bind: secure.transit_traffic}
      - {switch: Show cycle docks, bind: secure.transit_bikes}
  theme:
    layout: sheet
    title: Theme
    body:
      - {<<: &theme {bind: secure.transit_theme, do: [{back: 1}]}, radio: Light}
      - {<<: *theme, radio: Dark}
      - {<<: *theme, radio: Automatic}
  privacy:
    title: Privacy
    body:
      - {switch: Trip history, bind: secure.transit_history}
      - {switch: Usage statistics, bind: secure.transit_usage}
  storage:
    title: Storage
    body:
      - {text: Offline maps, detail: "{secure.transit_cached}"}
      - {item: Delete offline maps, do: [{set: {secure.transit_cached: 0 MB}}]}
  profile:
    title: Profile
    body:
      - {text: Home stop, detail: Linden Avenue}
      - {text: Fare group, detail: Adult}
    footer: [{button: Sign out, do: [{set: {secure.transit_signed_out: 1}, back: 1}]}]
  help:
    title: Help
    body:
      - {item: Lost property, do: [{open: lost}]}
      - {item: About, do: [{open: about}]}
  lost:
    title: Lost property
    body:
      - {text: Office, detail: Central Depot}
      - {text: Open days, detail: Monday to Friday}
  about:
    title: About
    body:
      - {text: Version, detail: 3.8.1}
      - {text: Operator, detail: Harbour Tramways}
