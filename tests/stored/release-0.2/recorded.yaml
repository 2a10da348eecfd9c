format: 2
cases:
  - name: Walks
    program: walker.asm
    presses: walks/keys.presses
    settle_s: 0.0
    steps:
    - wait_for_frame: 140
    - expect_screen: {file: walks/screen-1.png, timeout_s: 1.0}
