format: 1
default: early
assembler: sjasmplus
benches:
  early:
    emulator:
      like: emulator-48k
      board_issue: 2
      floating_bus: false
      interrupt_byte: 64
      power_on_ram: random
      snow: false
    keyboard: {joystick: kempston}
  plus3:
    driver: mame
    options: {machine: specpls3, roms: roms}
  lab:
    machine: 128k
    keyboard: {port: /dev/ttyUSB0, frame_wire: true}
    loader: {port: /dev/ttyUSB1}
    video: {device: /dev/video0}
  rehearsal:
    virtual:
      like: virtual
      interrupt_byte: 0
      power_on_ram: 229
      snow: false
      pitfalls: [faint-ay, dead-frame-wire]
