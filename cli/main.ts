import { Output } from './output';
import { run } from './program';
import { Session } from './session';

// The shim sets it for the editor's runtime. No agent or terminal may inherit it.
delete process.env.ELECTRON_RUN_AS_NODE;

// Output is written synchronously, so nothing is left to wait for.
void run(process.argv.slice(2), new Session(new Output())).then(() => process.exit());
