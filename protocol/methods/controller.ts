import { z } from 'zod';
import { returning } from './define';

export interface ControllerStatus {
  running: true;
  pid: number;
  version: string;
  /** `embedded`, or the server's URL without its password. */
  database: string;
  tmuxSocket: string;
}

export const controllerMethods = {
  'controller/status': returning<ControllerStatus>()('Describe the running controller.', {}),
  'controller/stop': returning<{ stoppedAgents: string[] }>()('Stop the controller.', {
    /** Also stop every agent, and tmux. */
    agents: z.boolean().optional(),
    /** Another controller is about to take over, so hooks may start one. */
    restarting: z.boolean().optional(),
  }),
};
