format: 1
variants: [diagonals]
menu:
  - {text: "1 DUEL", row: 12, column: 9, key: "1", levels: [two-player]}
title:
  - {text: "MINE", row: 6, column: 12}
board: {row: 9, column: 4, framed: false}
scores:
  - {text: "A:", row: 1, column: 1}
  - {text: "B:", row: 1, column: 9}
turn: {text: "GO", row: 3, column: 1}
level: {row: 20, column: 1}
results:
  - draw: {text: "TIE", row: 22, column: 1}
    wins: [{text: "A WON", row: 22, column: 1}, {text: "B WON", row: 22, column: 1}]
    also: [{text: "OVER", row: 21, column: 1}]
    scores: [{text: "A:", row: 23, column: 1}, {text: "B:", row: 23, column: 9}]
colours:
  background: black
  frame: white
  empty: green
  red: magenta
  blue: cyan
  cursor: [yellow]
  busy_border: white
cursor_marks: "+AB"
keys: {up: W, down: S, left: A, right: D, claim: M, again: SPACE}
timings: {hold_ms: 60, gap_ms: 40, answer_s: 2.5}
known_faults: [stale-cursor]
exact: true
