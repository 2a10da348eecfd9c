format: 1
default: lab
assembler: [pasmo, --tapbas, "{source}", "{output}"]
benches:
  lab:
    machine: 128k
    keyboard: {port: /dev/ttyUSB0, interface: mt8816, relay: true}
    loader:
      boot: dot
      link: ay
      port: /dev/ttyUSB1
      baud: 19200
      stop_bits: 2
      startup_s: 3
      steps: [{wait_s: 2}, {keys: SYMBOL+M R I G ENTER}]
    video:
      device: /dev/video0
      input: 1
      standard: pal
      pixel_format: yuyv
      width: 720
      height: 576
      fps: 25
    calibration: lab.json
  rough:
    virtual: {like: virtual-48k, video: composite, faults: {keys: 0.02, serial: 0.0001, frames: 0.05}}
    loader: {tape: standard, nibble_us: 60}
