format: 1
cases:
  - name: Mine
    game: inkwar
    source: mine.asm
    profile: profile.yaml
    defines: {FAST: 1}
    position: 11111111/11111111/11111111/11111111/11111111/22222222/22222222/222222.. 1
    levels: [easy, hard]
    seeds: [1, 2]
    player: nearest
    moves: [g8]
    probes: [refusals, edges, repeat]
    games: 2
    strict: true
  - {snapshot: theirs.sna}
