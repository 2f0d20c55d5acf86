import { setFlagsFromString } from 'node:v8';

/** V8 refuses a code cache that was made under other flags, so the controller sets them before it loads one. */
export function tuneEngine(): void {
  // Optimising all of PGlite's WebAssembly costs far more memory and CPU than our queries would win back.
  setFlagsFromString('--liftoff-only');
  setFlagsFromString('--wasm-lazy-validation');
}
