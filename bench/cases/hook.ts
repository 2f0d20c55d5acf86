import { bareNode, timeCommand, type Benchmark } from '../measure';

const PAYLOAD = JSON.stringify({
  hook_event_name: 'PostToolUse',
  tool_name: 'Bash',
  tool_response: { stdout: 'ok\n'.repeat(500) },
});

export const benchmark: Benchmark = {
  title: 'One hook call, from the shim to the reply',
  async prepare(box) {
    const { id } = await box.json(['spawn', 'worker', '--provider', 'shell']);
    const hook = (name: string, ...rest: string[]) => ({
      name,
      sample: () => timeCommand(box, [box.paths.hookShim, id, '1', ...rest], PAYLOAD),
      // A tool call fires two.
      target: { cpu: 0.5 },
    });
    return [bareNode(box), hook('hook'), hook('hook that may wait', 'wait')];
  },
};
