// Preloaded with `node --require`: intervals and the monotonic clock run a thousand times as fast.
const SPEED = 1000;
const { setInterval } = globalThis;
const now = performance.now.bind(performance);
globalThis.setInterval = (action, ms) => setInterval(action, ms / SPEED);
performance.now = () => now() * SPEED;
