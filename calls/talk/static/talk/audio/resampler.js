// A streaming windowed-sinc resampler. A browser resamples only whole buffers, and inside a worklet not at all.

const ZERO_CROSSINGS = 12;
const KERNEL_STEPS = 128;

export class Resampler {
  #step;
  #reach;
  #kernel;
  #held;
  #at;

  constructor(fromHz, toHz) {
    this.#step = fromHz / toHz;
    // A little under the lower rate's limit, which leaves the filter room to fall.
    const cutoff = fromHz === toHz ? 1 : 0.92 * Math.min(1, toHz / fromHz);
    this.#reach = Math.ceil(ZERO_CROSSINGS / cutoff);
    this.#kernel = Float32Array.from({ length: this.#reach * KERNEL_STEPS + 1 }, (_, index) => {
      const x = (Math.PI * index) / KERNEL_STEPS;
      const hann = 0.5 + 0.5 * Math.cos(x / this.#reach);
      return index ? (hann * Math.sin(cutoff * x)) / x : cutoff;
    });
    this.#held = new Float32Array(this.#reach);
    this.#at = this.#reach;
  }

  /** As much output as the input so far allows. About a millisecond is held back. */
  feed(input) {
    const held = new Float32Array(this.#held.length + input.length);
    held.set(this.#held);
    held.set(input, this.#held.length);
    const [kernel, reach, step] = [this.#kernel, this.#reach, this.#step];
    const output = new Float32Array(Math.max(0, Math.ceil((held.length - reach - this.#at) / step)));
    for (let index = 0; index < output.length; index++) {
      const centre = this.#at + index * step;
      const last = Math.min(Math.floor(centre) + reach, held.length - 1);
      let sum = 0;
      for (let tap = Math.floor(centre) - reach + 1; tap <= last; tap++) {
        sum += held[tap] * kernel[Math.round(Math.abs(tap - centre) * KERNEL_STEPS)];
      }
      output[index] = sum;
    }
    const next = this.#at + output.length * step;
    const spent = Math.floor(next) - reach;
    this.#held = held.slice(spent);
    this.#at = next - spent;
    return output;
  }
}
