// dist/copilot-gate.js <socket>: Copilot CLI's hook before a call. Any failure ends it with an error, which denies the call.
import { readFileSync } from 'node:fs';
import { asFields, asText } from '../../domain/log-format';
import { askBridge } from './wire';

const { toolName, toolArgs, cwd } = asFields(JSON.parse(readFileSync(0, 'utf8')));
const input: unknown =
  typeof toolArgs === 'string' && toolArgs.trimStart().startsWith('{') ? JSON.parse(toolArgs) : toolArgs;

void askBridge(process.argv[2] ?? '', 'call', { tool: asText(toolName), input, cwd: asText(cwd) }).then(
  (verdict) => {
    // Never "allow", which would overrule the user's own configuration.
    if (!verdict.isAllowed)
      process.stdout.write(
        JSON.stringify({ permissionDecision: 'deny', permissionDecisionReason: verdict.message }),
      );
  },
);
