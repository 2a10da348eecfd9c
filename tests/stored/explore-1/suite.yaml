format: 2
cases:
  - name: 'starfall: hang at 80BF (bonus+3)'
    program: starfall.asm
    settle_s: 0.0
    steps:
    - load:
        presses:
        - [SPACE, 22, 32]
        - [O, 129, 147]
    - wait_for_frame: 368
    - expect_response: {}
