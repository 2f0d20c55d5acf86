import type { AgentView } from '../../protocol/agents';
import type { ConnectionState } from '../connection/state';
import type { Need } from '../model/need';
import { summarize } from './summary';

export interface Status {
  icon: string;
  text: string;
  /** Plain text, which says what a click does. */
  tooltip: string;
  command: string;
}

export const READ_ONLY = 'Genie is read-only in Restricted Mode.';
export const STOPPED = 'The controller is stopped. Run "Genie: Start Controller".';
const SHOW_TEAMS = 'genie.teams.focus';

/** What the status bar says; null when there is nothing to say. */
export function statusOf(state: ConnectionState, agents: AgentView[], needs: Need[]): Status | null {
  switch (state.kind) {
    case 'connecting':
      return null;
    case 'reconnecting':
      return {
        icon: 'sync~spin',
        text: 'Genie reconnecting',
        tooltip: 'The controller is restarting. Your agents keep running.',
        command: SHOW_TEAMS,
      };
    case 'stopped':
      return {
        icon: 'debug-disconnect',
        text: 'Genie stopped',
        tooltip: 'Start the controller',
        command: 'genie.startController',
      };
    case 'failed':
      return { icon: 'error', text: 'Genie failed', tooltip: state.cause, command: SHOW_TEAMS };
    case 'connected': {
      // What has a row in Needs You is counted there, and only there.
      const others = agents.filter(
        ({ id }) => !needs.some((need) => need.kind !== 'mail' && need.agent?.id === id),
      );
      const text = summarize(others, needs.length);
      if (!text) return null;
      return needs.length > 0
        ? {
            icon: 'bell-dot',
            text,
            tooltip: 'Go to the next thing that needs you',
            command: 'genie.nextNeedsYou',
          }
        : { icon: 'organization', text, tooltip: "Show Genie's agents", command: SHOW_TEAMS };
    }
  }
}

/** For a tree, which keeps its rows meanwhile. For the other outages it has a welcome text. */
export function reconnectionOf(state: ConnectionState): string | null {
  return state.kind === 'reconnecting' ? outageOf(state) : null;
}

/** For a panel, whose content may be out of date meanwhile. */
export function outageOf({ kind }: ConnectionState): string | null {
  if (kind === 'reconnecting') return 'Reconnecting to the controller… Your agents keep running.';
  if (kind === 'stopped') return STOPPED;
  return kind === 'failed' ? 'The controller could not start. Run "Genie: Run Doctor".' : null;
}
