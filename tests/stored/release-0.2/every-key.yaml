format: 2
cases:
  - name: Every new step
    program: game.tzx
    symbols: game.sym
    usr0: true
    presses: [[SPACE, 50, 75]]
    fonts: [{file: names.fzx, characters: {144: á}}]
    steps:
      - require_model: 128k
      - load: {presses: level.presses}
      - wait_for_frame: 100
      - wait_for_time: 2.5
      - press_timed: [[P, 0, 600], [SPACE, 250, 290]]
      - run_to: {where: level_drawn, timeout_s: 3}
      - peek: {where: lives, count: 2, equals: [3, 0]}
      - poke: {lives: "9"}
      - save: level.szx
      - expect_screen: {file: level.png, border: true, detail: characters}
      - expect_sound: {file: tune.wav, seconds: 2, press: SPACE}
      - record: {seconds: 1, updates_per_s: 25, region: [0, 0, 16, 32]}
      - expect_response: 5
      - expect_no_error: 2
