# What `rig regress` runs when it is given no file. A good start for a suite of your own.
format: 2
cases:
  - name: Ink War
    levels: [easy, medium, hard, two-player]
    player: nearest

  # FAST leaves out the sounds and pauses, and nothing else.
  - name: Ink War, far-flung moves and play again
    levels: [medium, hard]
    defines: {FAST: 1}
    games: 2

  - name: Ink War, refused claims
    levels: [two-player, hard]
    probes: [refusals]
    moves: [d4, h8, c6]
    player: stop

  - name: Ink War, board edges and held keys
    levels: two-player
    probes: [edges, repeat, steps]
    moves: [a1, h8, h1, a8]
    player: stop

  # From the empty board every game is drawn 32-32, so only a preset can show a winner.
  - name: Ink War, red wins
    position: 11111111/11111111/11111111/11111111/11111111/22222222/22222222/222222.. 1
    games: 2

  - name: Ink War, blue wins
    position: 22222222/22222222/22222222/22222222/22222222/11111111/11111111/11111... 1
    probes: [result]

  - name: Ink War, five levels
    levels: [defensive, expert]
    defines: {FAST: 1}

  - {name: "Ink War, diagonals", profile: diagonals, defines: {FAST: 1}}
  - {name: "Ink War, higher corners", profile: high-corners, defines: {FAST: 1}}
  - {name: "Ink War, centre preference", profile: centre, defines: {FAST: 1}}
  - {name: "Ink War, level not shown", profile: no-level, moves: [a1], player: stop}

  # From the course's opening, play fills the board, corners and all.
  - name: HexaReversi
    game: hexareversi
    levels: [t77, mobility, greedy, random, greedy-random, two-player]

  # These two go by the cells' values, so the hunter offers them cell after cell.
  - name: HexaReversi, hunted
    game: hexareversi
    levels: [stability, value-random]
    player: hunter
    games: 2

  - name: HexaReversi, refusals and edges
    game: hexareversi
    opening: ring
    levels: greedy
    probes: [refusals, edges]
    games: 2
    player: nearest

  - name: HexaReversi, the menu and every step of the cursor
    game: hexareversi
    levels: greedy
    probes: [menu, steps]
    moves: [d3]
    player: stop

  - name: HexaReversi, a draw
    game: hexareversi
    position: 1...2/....../......./......../........./......../......./....../..... 1
    probes: [result]

  - name: HexaReversi, a tournament
    tournament: {x: t77, y: value-random, rounds: 2}
