// These share one window, and each goes on from the one before.
import './multi-root';
import './wishes';
import './recovery';
import './commands';
