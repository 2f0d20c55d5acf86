import path from 'node:path';
import { compileBundle } from '../../protocol/code-cache';
import { geniePaths } from '../../protocol/paths';
import { command, type Family } from '../command';
import type * as Mcp from '../mcp/server';

export const register: Family = (program, session) => {
  command(program, 'mcp', "serve the agents' verbs as MCP tools, on standard input and output", 'mcp').action(
    () => {
      // A bundle of its own: no other command should pay for loading the schemas and the SDK.
      const bundle = compileBundle(path.join(__dirname, 'mcp.js'), geniePaths());
      return (bundle.run() as typeof Mcp).serve(session, () => bundle.save());
    },
  );
};
