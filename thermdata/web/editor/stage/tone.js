// Brightness, contrast and palettes. They change what is shown, never the stored image.

/** @import {Raw} from "../sync/raws.js" */
/** @import {Box} from "../types.js" */
import { clamp, clip, longSide } from "../pose/geometry.js";

/**
 * Brightness and contrast run from -1 to 1.
 * @typedef {{brightness: number, contrast: number, invert: boolean, palette: string}} Tone
 */

/** @type {Tone} */
export const PLAIN = { brightness: 0, contrast: 0, invert: false, palette: "Original" };

/** Colours from cold to hot. @type {Record<string, number[] | null>} */
export const PALETTES = {
  Original: null,
  Grey: [0x000000, 0xffffff],
  Iron: [0x000010, 0x2a0a78, 0x8c129b, 0xd53a5a, 0xf57b11, 0xfdc525, 0xfffbe0],
  Rainbow: [0x10104a, 0x1e50dc, 0x14b4c8, 0x3cc83c, 0xf0e628, 0xf0641e, 0xdc1e28, 0xffffff],
};

/** @param {Tone} tone */
export function isPlain({ brightness, contrast, invert, palette }) {
  return !brightness && !contrast && !invert && !PALETTES[palette];
}

/**
 * The raw values that are shown as the darkest and the brightest.
 * @param {Raw} raw @param {Tone} tone
 */
export function windowOf({ black, white }, { brightness, contrast, invert }) {
  return [0, 1].map((shown) => {
    const value = (shown - 0.5) / 6 ** contrast + 0.5 - brightness / 2;
    return black + (invert ? 1 - value : value) * (white - black);
  });
}

/** Gives pictures in a tone, keeping the last one. */
export class Toner {
  #context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true, alpha: false })
  );
  /** @type {[ImageBitmap, Tone, Raw | null] | []} */
  #last = [];

  /** @param {ImageBitmap} picture @param {Tone} tone @param {Raw | null} raw */
  apply(picture, tone, raw) {
    if (isPlain(tone)) return picture;
    const { canvas } = this.#context;
    if (this.#last[0] === picture && this.#last[1] === tone && this.#last[2] === raw) return canvas;
    this.#last = [picture, tone, raw];
    [canvas.width, canvas.height] = [picture.width, picture.height];
    this.#context.drawImage(picture, 0, 0);
    const image = this.#context.getImageData(0, 0, picture.width, picture.height);
    raw?.shares.forEach((share, at) => image.data.fill(255 * level(share, tone), 4 * at, 4 * at + 3));
    recolour(image.data, raw ? { ...PLAIN, palette: tone.palette } : tone);
    this.#context.putImageData(image, 0, 0);
    return canvas;
  }
}

/** Gives a person's surroundings with their greys equalised, which brings out dark clothes. It keeps the last. */
export class Enhancer {
  #context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true, alpha: false })
  );
  /** @type {unknown[]} */
  #last = [];

  /** @param {ImageBitmap} picture @param {Box} box @param {Tone} tone @returns {{crop: OffscreenCanvas, place: Box}} */
  apply(picture, box, { invert, palette }) {
    const margin = 0.15 * longSide(box);
    const wide = /** @type {Box} */ (box.map((edge, side) => edge + (side < 2 ? -margin : margin)));
    const place = /** @type {Box} */ (clip(wide, picture).map(Math.round));
    const [{ canvas }, inputs] = [this.#context, [picture, String(place), invert, palette]];
    if (inputs.every((input, at) => input === this.#last[at])) return { crop: canvas, place };
    this.#last = inputs;
    [canvas.width, canvas.height] = [Math.max(place[2] - place[0], 1), Math.max(place[3] - place[1], 1)];
    this.#context.drawImage(picture, -place[0], -place[1]);
    const image = this.#context.getImageData(0, 0, canvas.width, canvas.height);
    const counts = new Float32Array(256);
    for (let at = 1; at < image.data.length; at += 4) counts[image.data[at]]++;
    // Roots, or a plain background would take most of the greys, and show only its noise.
    let sum = 0;
    const below = counts.map((count) => (sum += Math.sqrt(count)));
    for (let at = 0; at < image.data.length; at += 4)
      image.data.fill((255 * below[image.data[at + 1]]) / sum, at, at + 3);
    recolour(image.data, { ...PLAIN, invert, palette });
    this.#context.putImageData(image, 0, 0);
    return { crop: canvas, place };
  }
}

/** @param {Uint8ClampedArray} pixels @param {Tone} tone */
function recolour(pixels, tone) {
  const stops = PALETTES[tone.palette];
  const [red, green, blue] = [16, 8, 0].map((shift) =>
    Uint8ClampedArray.from({ length: 256 }, (_, value) => {
      const shown = level(value / 255, tone);
      return stops ? blend(stops, shown, shift) : shown * 255;
    }),
  );
  for (let at = 0; at < pixels.length; at += 4) {
    const grey = (pixels[at] * 77 + pixels[at + 1] * 150 + pixels[at + 2] * 29) >> 8;
    pixels[at] = red[stops ? grey : pixels[at]];
    pixels[at + 1] = green[stops ? grey : pixels[at + 1]];
    pixels[at + 2] = blue[stops ? grey : pixels[at + 2]];
  }
}

/**
 * Brightness picks the value that shows as mid-grey, so that contrast can open up a hot body.
 * @param {number} value @param {Tone} tone
 */
function level(value, { brightness, contrast, invert }) {
  return clamp(((invert ? 1 - value : value) - 0.5 + brightness / 2) * 6 ** contrast + 0.5, 0, 1);
}

/**
 * One channel of a palette's colour.
 * @param {number[]} stops @param {number} share @param {number} shift
 */
function blend(stops, share, shift) {
  const place = share * (stops.length - 1);
  const [from, to] = [Math.floor(place), Math.ceil(place)].map((stop) => (stops[stop] >> shift) & 255);
  return from + (to - from) * (place % 1);
}
