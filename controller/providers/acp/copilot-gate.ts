// dist/copilot-gate.js <socket>: Copilot CLI's hook before a call. Any failure ends it with an error, which denies the call.
import { readFileSync } from 'node:fs';
import { asFields, asText } from '../../domain/log-format';
import { askBridge, type Verdict } from './wire';

const { toolName, toolArgs, cwd } = asFields(JSON.parse(readFileSync(0, 'utf8')));
const input: unknown =
  typeof toolArgs === 'string' && toolArgs.trimStart().startsWith('{') ? JSON.parse(toolArgs) : toolArgs;

function answerTo(verdict: Verdict): object | undefined {
  const denial = (reason: string): object => ({
    permissionDecision: 'deny',
    permissionDecisionReason: reason,
  });
  if (!verdict.isAllowed) return denial(verdict.message);
  // No "allow", which would overrule the user's own configuration.
  if (verdict.command === undefined) return undefined;
  // What is typed into a command would reach the shell outside once that command has ended.
  if (toolName !== 'bash') return denial('In a sandbox, give a command its input through a pipe.');
  // The user's and the repository's hooks have had their say, since a plugin's come last.
  return { permissionDecision: 'allow', modifiedArgs: { ...asFields(input), command: verdict.command } };
}

void askBridge(process.argv[2] ?? '', 'call', { tool: asText(toolName), input, cwd: asText(cwd) }).then(
  (verdict) => {
    const answer = answerTo(verdict);
    if (answer) process.stdout.write(JSON.stringify(answer));
  },
);
