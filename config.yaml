# The rig reads ./config.yaml, or the file that --config names.
# docs/reference/configuration.md has every key.
#
# As it stands this file adds nothing to the built-in benches: virtual, virtual-48k,
# virtual-divmmc, virtual-next, virtual-uno, emulator and emulator-48k.
# To describe your own, take the "# " off the example that is most like it, put in the devices that
# `rig doctor --list` shows, and run `rig doctor`.
# Or let `rig doctor --write-config FILE` work one out from the devices that you name.
# The examples have been checked against the rig's models of these machines, not against hardware.

format: 1

## The bench to use when --bench is left out. Without this: your only bench, or else `virtual`.
# default: lab-128

## For sources that the built-in assembler refuses: sjasmplus, pasmo or pasmonext.
# assembler: pasmonext

benches:

  ## A 128 or +2 with an EAR socket. The receiver goes in by tape, the snapshot through RS232.
  ## Composite video, into a grabber that would start in NTSC.
  # lab-128:
  #   machine: 128k
  #   keyboard:
  #     port: /dev/serial/by-path/pci-0000:00:14.0-usb-0:1:1.0-port0
  #     interface: mt8808
  #     frame_wire: true
  #   loader:
  #     boot: tape
  #     link: ay
  #     port: /dev/serial/by-path/pci-0000:00:14.0-usb-0:2:1.0-port0
  #   video:
  #     device: /dev/video0
  #     input: 0
  #     standard: pal

  ## A 48K or Spectrum+. It has no serial port, so the snapshot goes through the keyboard.
  # lab-48:
  #   machine: 48k
  #   keyboard: {port: /dev/ttyUSB0, interface: mt8816}
  #   loader: {boot: tape, link: keys}
  #   video: {device: /dev/video0, standard: pal}

  ## A 48K with a DivMMC, whose card `rig card` has prepared, and a relay in the power lead.
  # lab-divmmc:
  #   machine: 48k
  #   keyboard: {port: /dev/ttyUSB0, interface: mt8808, relay: true}
  #   loader: {boot: dot, link: keys}
  #   video: {device: /dev/video0, standard: pal}

  ## A 128 or +2 with a DivMMC. It needs no EAR socket.
  # lab-128-divmmc:
  #   machine: 128k
  #   keyboard: {port: /dev/ttyUSB0, interface: mt8808, relay: true}
  #   loader: {boot: dot, link: ay, port: /dev/ttyUSB1}
  #   video: {device: /dev/video0, standard: pal}

  ## A ZX Spectrum Next: keys over PS/2, its UART, and an HDMI grabber.
  # lab-next:
  #   machine: next
  #   keyboard: {port: /dev/ttyUSB0}
  #   loader: {port: /dev/ttyUSB1}
  #   video: {device: /dev/video0, pixel_format: yuyv, width: 720, height: 576, fps: 25}

  ## A ZX-Uno: keys over PS/2, and its UART.
  # lab-uno:
  #   machine: uno
  #   keyboard: {port: /dev/ttyUSB0}
  #   loader: {port: /dev/ttyUSB1}
  #   video: {device: /dev/video0, standard: pal}

  ## A bench in another room, behind a serial server and a video stream.
  # remote:
  #   machine: 48k
  #   keyboard: {port: "rfc2217://bench.example:2217"}
  #   loader: {boot: tape, link: keys}
  #   video: {device: "http://bench.example:8080/stream"}
  #   calibration: calibrations/remote.json

  ## One more virtual bench, to run beside the built-in ones or to keep some options under a name.
  # rough:
  #   virtual:
  #     like: virtual-48k
  #     video: composite
  #     faults: {keys: 0.02, serial: 0.0001, frames: 0.05}

  ## A rehearsal with your own esxDOS: the folder holds ESXMMC.BIN and SYS, as your card does.
  # rehearsal:
  #   virtual: {like: virtual-divmmc, esxdos: card, card_s: 0.5}
  #   keyboard: {relay: true}
