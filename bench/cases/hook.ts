import { spawnIdle } from '../../test/rig';
import { bareNode, timeCommand, type Benchmark, type Sample } from '../measure';

const CALL = {
  tool_name: 'Bash',
  tool_input: { command: 'npm test' },
  tool_response: { stdout: 'ok\n'.repeat(500) },
};
/** The most that one call fires: Claude Code's, when it asks for permission and a rule allows it. */
const HOOKS = [['PreToolUse', 'guard'], ['PermissionRequest', 'wait'], ['PostToolUse'], ['PostToolBatch']];

export const benchmark: Benchmark = {
  title: 'All the hooks of one tool call, from the shim to the reply',
  async prepare(box) {
    box.writeSettings({ permissions: { allow: ['Bash(npm test:*)'], deny: ['Bash(git push:*)'] } });
    const { id } = await spawnIdle(box, 'worker', 'claude');
    async function sample(): Promise<Sample> {
      const total = { wallMs: 0, cpuMs: 0 };
      for (const [event, ...mode] of HOOKS) {
        const payload = JSON.stringify({ hook_event_name: event, ...CALL });
        const { wallMs, cpuMs = NaN } = await timeCommand(
          box,
          [box.paths.hookShim, id, '1', ...mode],
          payload,
        );
        total.wallMs += wallMs;
        total.cpuMs += cpuMs;
      }
      return total;
    }
    return [bareNode(box), { name: 'four hooks', sample, target: { cpu: 1 } }];
  },
};
