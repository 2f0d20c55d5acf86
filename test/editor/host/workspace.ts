// These share one window, and the second goes on from the first.
import './multi-root';
import './wishes';
