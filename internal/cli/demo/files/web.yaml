stateDir: ./state
listen: 127.0.0.1:0
defaults:
  workdir: .
  sandbox: none
  limits: {turnsPerDay: 2000}
agents:
  - id: release
    runner: openai
    baseUrl: MODEL_URL
    model: scripted
    grants: {approve: ask}
    schedules:
      - {id: deploy, expression: "@every 20m", body: "Ship the release, and watch it."}
      - {id: changelog, expression: "0 16 * * fri", body: "Draft this week's changelog."}
  - id: triage
    runner: command
    command: [/bin/sh, triage.sh]
    schedules:
      - {id: tickets, expression: "0 * * * *", body: "Watch the support queue, and speak up only if a ticket needs me."}
      - {id: briefing, expression: "30 7 * * mon-fri", body: "Sum up the night's tickets."}
  - id: builds
    runner: command
    command: [/bin/sh, builds.sh]
    grants: {spawn: true}
    schedules:
      - {id: tests, expression: "* * * * *", jitter: 40s, body: "Run the slow tests, and tell me how they went."}
      - {id: advisories, expression: "*/5 * * * *", check: {command: ["true"]}, body: "Say whether this advisory affects us."}
  - id: backups
    runner: command
    command: [/bin/sh, backups.sh]
    limits: {attempts: 2, retryDelay: 5s}
    schedules:
      - {id: verify, expression: "*/10 * * * *", body: "Restore last night's backup, and check that it is whole."}
