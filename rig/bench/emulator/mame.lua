-- Runs inside MAME, which it lets go on only as the rig orders.
--
-- An order is a line: a number of frames, and `port=mask` for each key that is down. The answer
-- has the picture's width, the sizes of the last frame's pixels and of all the sound, and those.

local orders = assert(io.open(os.getenv("RIG_ORDERS"), "r"))
local answers = assert(io.open(os.getenv("RIG_ANSWERS"), "wb"))
local start_s = tonumber(os.getenv("RIG_START_S"))
local machine = manager.machine
local held, sound = {}, {}
local frames_left, has_started = 2, false

local function hold(order)
  for _, field in ipairs(held) do field:clear_value() end
  held = {}
  for port, mask in order:gmatch("(%S+)=(%d+)") do
    local field = machine.ioport.ports[port]:field(tonumber(mask))
    field:set_value(1)
    held[#held + 1] = field
  end
end

local function answer()
  -- The screen's own pixels would be those of the frame before.
  local pixels, samples = machine.video:snapshot_pixels(), table.concat(sound)
  answers:write(string.pack("<I4I4I4", (machine.video:snapshot_size()), #pixels, #samples), pixels, samples)
  answers:flush()
end

-- A snapshot that is named on MAME's command line starts at a different time in each run.
local function start()
  emu.wait(start_s)
  machine.images[":snapshot"]:load("program.z80")
end

local function end_frame()
  frames_left = frames_left - 1
  if frames_left > 0 then return end
  answer()
  sound = {}
  local order = orders:read("l")
  if not order then return machine:exit() end
  frames_left = tonumber(order:match("%d+"))
  hold(order)
  if not has_started then
    has_started = true
    coroutine.wrap(start)()
  end
end

-- MAME would print an error and run on for ever.
local function or_exit(work)
  return function()
    local has_worked, trouble = pcall(work)
    if not has_worked then
      io.stderr:write(tostring(trouble), "\n")
      os.exit(1)
    end
  end
end

emu.register_sound_update(or_exit(function() sound[#sound + 1] = machine.sound:get_samples() end))
emu.register_frame_done(or_exit(end_frame))
