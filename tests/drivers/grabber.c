/* Grabbers behind the V4L2 system calls, for LD_PRELOAD. Each does what its Linux driver does.
 *
 * It answers for any path that holds "grabber-". Words in the rest of the name choose the grabber:
 *
 *   (none)    A UTV007: two inputs, YUYV at one size for each standard, and NTSC at first.
 *   em28xx    It accepts 411P too, but weaves every format's fields at two bytes a pixel. With
 *             "one-field" only top fields come, and the lines between keep what they held.
 *   uvc       It hands over damaged frames, as uvcvideo does with nodrop=1: every other one is
 *             "flagged" or "short", or all are if it is "starved". At 50 frames a second it has
 *             only MJPG, whose one picture is the file that GRABBER_JPEG names.
 *   planar    It has only the multi-planar calls, and pads its lines.
 *
 * Other words choose a fault. Each frame shows the millisecond of its capture, as 32 stripes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum { WIDTH = 720, PADDING = 96, BUFFERS = 4, GOOD_FRAMES = 10 };
enum { BUFFER_BYTES = (WIDTH * 2 + PADDING) * 576 };

static int device = -1, input, frames, fast;
static char words[48];
static v4l2_std_id standard = V4L2_STD_NTSC_M;
static uint32_t format;
static uint8_t *memory[BUFFERS];
static int64_t captured_us;
static struct { unsigned index; int64_t since_us; } queue[BUFFERS];
static int queued;

static int has(const char *word) { return strstr(words, word) != NULL; }
static int fail(int error) { errno = error; return -1; }
static int height(void) { return standard & V4L2_STD_PAL ? 576 : 480; }
static int fps(void) { return fast ? 50 : standard & V4L2_STD_PAL ? 25 : 30; }
static int stride(void) { return WIDTH * 2 + (has("planar") ? PADDING : 0); }
static int line_bytes(void) { return format == V4L2_PIX_FMT_YUV411P ? WIDTH * 3 / 2 : stride(); }

static uint32_t buffer_type(void) {
    return has("planar") ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE : V4L2_BUF_TYPE_VIDEO_CAPTURE;
}

static int offers(uint32_t wanted) {
    return (has("em28xx") && wanted == V4L2_PIX_FMT_YUV411P) ||
           (has("uvc") && wanted == V4L2_PIX_FMT_MJPEG);
}

static int64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Fills a buffer, or only its first half, and returns the bytes used. */
static int paint(uint8_t *data, uint32_t ms, int halved) {
    if (format == V4L2_PIX_FMT_MJPEG) {
        FILE *jpeg = fopen(getenv("GRABBER_JPEG"), "rb");
        int size = fread(data, 1, BUFFER_BYTES, jpeg);
        fclose(jpeg);
        return size >> halved;
    }
    for (int x = 0; x < WIDTH; x++) {
        data[2 * x] = ms >> (x * 32 / WIDTH) & 1 ? 235 : 16;
        data[2 * x + 1] = 128;
    }
    int step = has("one-field") && frames >= 2 ? 2 : 1;
    for (int y = step; y < height() >> halved; y += step)
        memcpy(data + y * stride(), data, WIDTH * 2);
    return line_bytes() * height() >> halved;
}

/* The descriptor is a timer, so that select() wakes when the next frame is due. */
static int wake_at(int64_t us) {
    struct itimerspec when = {.it_value = {us / 1000000, us % 1000000 * 1000}};
    timerfd_settime(device, TFD_TIMER_ABSTIME, &when, NULL);
    return fail(EAGAIN);
}

static int dequeue(struct v4l2_buffer *buffer) {
    int failing = frames >= GOOD_FRAMES;
    if (failing && has("unplugged")) return fail(ENODEV);
    if (!queued || has("unlocked")) return wake_at(0);
    if (!(failing && has("frozen"))) {
        int64_t period_us = 1000000 / fps();
        int64_t free_us = queue[0].since_us > captured_us ? queue[0].since_us : captured_us;
        int64_t due_us = (free_us / period_us + 1) * period_us;
        if (due_us > now_us()) return wake_at(due_us);
        captured_us = due_us;
    }
    int flagged = has("starved") || (has("flagged") && frames % 2);
    int cut_short = has("short") && frames % 2;
    int64_t stamp_us = has("unstamped") ? 0 : captured_us;
    buffer->index = queue[0].index;
    buffer->flags = flagged ? V4L2_BUF_FLAG_ERROR : 0;
    buffer->timestamp = (struct timeval){stamp_us / 1000000, stamp_us % 1000000};
    memmove(queue, queue + 1, --queued * sizeof *queue);
    /* A frame can have lost packets and still be of the full size. */
    int used = paint(memory[buffer->index], captured_us / 1000, flagged || cut_short) << flagged;
    if (has("planar")) {
        buffer->m.planes[0].bytesused = used;
    } else {
        buffer->length = BUFFER_BYTES;
        buffer->bytesused = used;
    }
    frames++;
    return 0;
}

static int describe(struct v4l2_format *mode) {
    int size = line_bytes() * height();
    int field = has("uvc") || has("planar") ? V4L2_FIELD_NONE : V4L2_FIELD_INTERLACED;
    if (has("planar"))
        mode->fmt.pix_mp = (struct v4l2_pix_format_mplane){
            .width = WIDTH, .height = height(), .pixelformat = format, .field = field,
            .num_planes = 1, .plane_fmt = {{.sizeimage = size, .bytesperline = line_bytes()}}};
    else
        mode->fmt.pix = (struct v4l2_pix_format){
            .width = WIDTH, .height = height(), .pixelformat = format, .field = field,
            .bytesperline = line_bytes(), .sizeimage = size};
    return 0;
}

static int answer(uint32_t request, void *argument) {
    struct v4l2_capability *capability = argument;
    struct v4l2_format *mode = argument;
    struct v4l2_fract *period = &((struct v4l2_streamparm *)argument)->parm.capture.timeperframe;
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        strcpy((char *)capability->card, "Model grabber");
        capability->device_caps = has("metadata") ? V4L2_CAP_META_CAPTURE
                                  : has("planar") ? V4L2_CAP_VIDEO_CAPTURE_MPLANE
                                                  : V4L2_CAP_VIDEO_CAPTURE;
        capability->capabilities = capability->device_caps | V4L2_CAP_DEVICE_CAPS;
        if (has("metadata")) capability->capabilities |= V4L2_CAP_VIDEO_CAPTURE;
        return 0;
    case VIDIOC_S_INPUT:
        if (*(int *)argument > 1) return fail(EINVAL);
        input = *(int *)argument;
        return 0;
    case VIDIOC_G_INPUT: *(int *)argument = input; return 0;
    case VIDIOC_S_STD:
        if (!has("deaf")) standard = *(v4l2_std_id *)argument;
        return 0;
    case VIDIOC_G_STD: *(v4l2_std_id *)argument = standard; return 0;
    case VIDIOC_S_FMT:
        if (has("busy")) return fail(EBUSY);
        if (mode->type != buffer_type()) return fail(EINVAL);
        format = offers(mode->fmt.pix.pixelformat) ? mode->fmt.pix.pixelformat : V4L2_PIX_FMT_YUYV;
        fast = 0;
        /* fall through */
    case VIDIOC_G_FMT: return describe(mode);
    case VIDIOC_S_PARM:
        if (!has("uvc")) return fail(ENOTTY);
        fast = format == V4L2_PIX_FMT_MJPEG && period->denominator >= 50 * period->numerator;
        /* fall through */
    case VIDIOC_G_PARM: *period = (struct v4l2_fract){1, fps()}; return 0;
    case VIDIOC_REQBUFS: {
        struct v4l2_requestbuffers *wanted = argument;
        if (wanted->count > BUFFERS) wanted->count = BUFFERS;
        return wanted->type == buffer_type() ? 0 : fail(EINVAL);
    }
    case VIDIOC_QUERYBUF:
        if (has("planar")) {
            buffer->m.planes[0].length = BUFFER_BYTES;
            buffer->m.planes[0].m.mem_offset = buffer->index * getpagesize();
        } else {
            buffer->length = BUFFER_BYTES;
            buffer->m.offset = buffer->index * getpagesize();
        }
        return 0;
    case VIDIOC_QBUF:
        if (queued == BUFFERS || buffer->type != buffer_type()) return fail(EINVAL);
        queue[queued].index = buffer->index;
        queue[queued++].since_us = now_us();
        return 0;
    case VIDIOC_DQBUF: return dequeue(buffer);
    case VIDIOC_STREAMOFF: queued = 0; return 0;
    case VIDIOC_STREAMON: return has("crowded") ? fail(ENOSPC) : 0;
    default: return fail(ENOTTY);
    }
}

int open64(const char *path, int flags, int mode) {
    const char *name = strstr(path, "grabber-");
    if (!name) return REAL(open64)(path, flags, mode);
    snprintf(words, sizeof words, "%s", name + strlen("grabber-"));
    if (has("forbidden")) return fail(EACCES);
    frames = queued = fast = 0;
    format = V4L2_PIX_FMT_YUYV;
    return device = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
}

int open(const char *path, int flags, int mode) { return open64(path, flags, mode); }

int close(int descriptor) {
    if (descriptor == device) device = -1;
    return REAL(close)(descriptor);
}

int ioctl(int descriptor, unsigned long request, void *argument) {
    if (device < 0 || descriptor != device) return REAL(ioctl)(descriptor, request, argument);
    return answer(request, argument);
}

void *mmap64(void *at, size_t size, int access, int flags, int descriptor, off64_t offset) {
    if (device < 0 || descriptor != device)
        return REAL(mmap64)(at, size, access, flags, descriptor, offset);
    return memory[offset / getpagesize()] =
               REAL(mmap64)(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void *mmap(void *at, size_t size, int access, int flags, int descriptor, off_t offset) {
    return mmap64(at, size, access, flags, descriptor, offset);
}
