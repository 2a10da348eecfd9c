/* ALSA plugins like those that a desktop's sound server installs beside the system's ALSA. */
#include <errno.h>
#include <string.h>

/* As PulseAudio's, this is run while the config is read. If it is not found, nothing opens. */
char _server_hook_dlsym_config_hook_001;
int server_hook(void *root, void *config, void **result, void *data) {
    *result = NULL;
    return 0;
}

/* A card that fails to open as the kernel's does, in the way that its name says. */
char __snd_pcm_failing_open_dlsym_pcm_001;
int _snd_pcm_failing_open(void **pcm, const char *name) {
    return strcmp(name, "busy") == 0 ? -EBUSY : -EACCES;
}
