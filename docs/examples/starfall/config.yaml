format: 1
default: arcade
benches:
  arcade:
    virtual: {like: virtual}
    keyboard: {interface: mt8816, joystick: kempston}
  emulator:
    emulator: {like: emulator}
    keyboard: {joystick: kempston}
