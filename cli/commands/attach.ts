import { spawnSync } from 'node:child_process';
import { GenieError } from '../../protocol/errors';
import { command, TEAM_FIRST, type Family } from '../command';
import { isTerminal } from '../output';

export const register: Family = (program, session) => {
  command(
    program,
    'attach [agent]',
    "show an agent's live pane, or all of this workspace's",
    'attach engineer',
  )
    .option(...TEAM_FIRST)
    .action(async (agent: string | undefined, { team }: { team?: string }) => {
      // Before asking, because the answer sets up a view in tmux.
      if (!session.out.json && !(isTerminal(0) && isTerminal(1))) {
        throw new GenieError(
          'unsupported',
          `Attaching needs a terminal. Without one, use 'genie read ${agent ?? '<agent>'} --screen'.`,
        );
      }
      const attach = await session.request('agents/attach', { agent, team });
      if (session.out.json) {
        session.out.result({ ok: true, ...attach }, () => []);
        return;
      }
      session.close();
      // With TMUX set, tmux refuses to run inside the user's own.
      const env = { ...process.env, TMUX: undefined, TMUX_PANE: undefined };
      const { status, error } = spawnSync(attach.command, attach.args, { stdio: 'inherit', env });
      if (error)
        throw new GenieError('tmux_failed', `Could not run tmux (${error.message}). Run 'genie doctor'.`);
      process.exitCode = status === 0 ? 0 : 1;
    });
};
