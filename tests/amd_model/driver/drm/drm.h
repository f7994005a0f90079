// <linux/kfd_ioctl.h> includes <drm/drm.h>, which the HIP runtime's package has under another name.
#pragma once

#include <libdrm/drm.h>
