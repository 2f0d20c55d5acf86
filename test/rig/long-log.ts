import { appendFileSync } from 'node:fs';

/** Lengthens a Claude Code log by numbered steps of four entries: a prompt, a command, its output and a reply. */
export function appendSteps(log: string, from: number, to: number): void {
  const line = (type: string, content: unknown) =>
    `${JSON.stringify({ type, sessionId: 'long', timestamp: new Date().toISOString(), message: { role: type, content } })}\n`;
  const lines = [];
  for (let step = from; step <= to; step++) {
    const id = `toolu_long_${step}`;
    lines.push(
      line('user', `Take step ${step}.`),
      line('assistant', [
        { type: 'tool_use', id, name: 'Bash', input: { command: `npm test -- part-${step}` } },
      ]),
      line('user', [
        {
          type: 'tool_result',
          tool_use_id: id,
          content: `output of ${step}:\n${'  ✔ a test that passes\n'.repeat(20)}`,
        },
      ]),
      line('assistant', [
        {
          type: 'text',
          text: `Step ${step} is **done**:\n\n- changed \`src/part-${step}.ts\`\n- its tests pass`,
        },
      ]),
    );
  }
  appendFileSync(log, lines.join(''));
}
