import { readFileSync } from 'node:fs';
import path from 'node:path';
import { compileBundle } from '../../protocol/code-cache';
import { geniePaths } from '../../protocol/paths';
import { command, type Family } from '../command';
import { startControllerOnDemand } from '../mcp/channel-watch';
import { answerOpening } from '../mcp/opening';
import type * as Mcp from '../mcp/server';

export const register: Family = (program, session) => {
  command(program, 'mcp', "serve the agents' verbs as MCP tools, on standard input and output", 'mcp').action(
    async () => {
      // A bundle of its own: no other command should pay for loading the schemas and the SDK.
      const file = path.join(__dirname, 'mcp.js');
      // Now, since an update may delete it before the first call.
      const source = readFileSync(file);
      startControllerOnDemand(geniePaths());
      if (!(await answerOpening(path.join(__dirname, 'mcp-opening.json')))) return;
      const bundle = compileBundle(file, geniePaths(), source);
      await (bundle.run() as typeof Mcp).serve(session, () => bundle.save());
    },
  );
};
