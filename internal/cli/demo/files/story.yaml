stateDir: ./state
agents:
  - id: demo
    runner: openai
    baseUrl: MODEL_URL
    model: scripted
    workdir: .
    sandbox: none
    grants: {approve: ask}
    schedules:
      # A turn would itself sit out a limit as short as the demo's, unless its timeout came first.
      - {id: notes, expression: "@every 365d", limits: {turnTimeout: 2s}, body: Write the release notes.}
