import { z } from 'zod';
import type { ErrorCode } from '../errors';
import { returning } from './define';

/** Why a changed `database.url` or `host.name` does not apply yet. */
export interface Hold {
  detail: string;
  remedy: string;
  /** Set where the change failed, and does not merely wait. */
  code?: ErrorCode;
}

export interface ControllerStatus {
  running: true;
  pid: number;
  version: string;
  /** `embedded`, or the server's URL without its password. */
  database: string;
  tmuxSocket: string;
  held?: Hold;
}

export interface Stopped {
  stoppedAgents: string[];
  /** The running agents under a budget, which only a controller enforces. */
  budgeted?: string[];
  held?: Hold;
}

export const controllerMethods = {
  'controller/status': returning<ControllerStatus>()('Describe the running controller.', {}),
  'controller/stop': returning<Stopped>()('Stop the controller.', {
    /** Also stop every agent, and tmux. */
    agents: z.boolean().optional(),
    /** Another controller is about to take over, so hooks may start one. */
    restarting: z.boolean().optional(),
  }),
};
