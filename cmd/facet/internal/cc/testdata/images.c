/* Encodes, decodes and resizes generated images with stb, and prints a hash of each result. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

static unsigned char file[1 << 20];
static int length;

static void append(void *context, void *data, int size) {
  memcpy(file + length, data, size);
  length += size;
}

static void report(const char *label, const void *data, size_t size) {
  uint64_t hash = 0xcbf29ce484222325u;
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
  printf("%s %zu %016llx\n", label, size, (unsigned long long)hash);
}

static void decode(const char *format) {
  report(format, file, length);
  for (int channels = 1; channels <= 4; channels++) {
    int w, h, n;
    unsigned char *pixels = stbi_load_from_memory(file, length, &w, &h, &n, channels);
    stbi_us *deep = stbi_load_16_from_memory(file, length, &w, &h, &n, channels);
    float *linear = stbi_loadf_from_memory(file, length, &w, &h, &n, channels);
    if (!pixels || !deep || !linear) exit(1);
    report("8 bits", pixels, w * h * channels);
    report("16 bits", deep, w * h * channels * sizeof *deep);
    report("float", linear, w * h * channels * sizeof *linear);
    free(pixels), free(deep), free(linear);
  }
  length = 0;
}

static void resize(const unsigned char *pixels, const float *linear, int w, int h, int channels, int to_w, int to_h) {
  size_t size = to_w * to_h * channels;
  void *out = malloc(size * sizeof(float));
  if (!stbir_resize_uint8(pixels, w, h, 0, out, to_w, to_h, 0, channels)) exit(1);
  report("resized", out, size);
  if (!stbir_resize_uint8_srgb(pixels, w, h, 0, out, to_w, to_h, 0, channels, channels == 4 ? 3 : -1, 0)) exit(1);
  report("resized sRGB", out, size);
  if (!stbir_resize_float(linear, w, h, 0, out, to_w, to_h, 0, channels)) exit(1);
  report("resized float", out, size * sizeof(float));
  free(out);
}

int main(void) {
  static unsigned char pixels[131 * 67 * 4];
  static float linear[131 * 67 * 4];
  for (int channels = 1; channels <= 4; channels++)
    for (int w = 5, h = 3; w <= 131; w += 63, h += 32) {
      for (int i = 0; i < w * h * channels; i++) {
        pixels[i] = i / channels % w * 3 + i / (channels * w) * (i % channels + 1) + (i * 2654435761u >> 29);
        linear[i] = pixels[i] / 64.0f;
      }
      stbi_flip_vertically_on_write(w % 2);
      stbi_set_flip_vertically_on_load(channels % 2);
      stbi_write_png_to_func(append, NULL, w, h, channels, pixels, 0), decode("png");
      stbi_write_bmp_to_func(append, NULL, w, h, channels, pixels), decode("bmp");
      stbi_write_tga_to_func(append, NULL, w, h, channels, pixels), decode("tga");
      stbi_write_jpg_to_func(append, NULL, w, h, channels, pixels, w % 2 ? 95 : 70), decode("jpeg");
      stbi_write_hdr_to_func(append, NULL, w, h, channels, linear), decode("hdr");
      resize(pixels, linear, w, h, channels, 2 * w + 1, 3 * h);
      resize(pixels, linear, w, h, channels, w / 3 + 1, h / 2 + 1);
    }
}
