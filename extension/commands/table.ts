import { kill, nextNeedsYou, openTerminal, resume, resumeAll, showLastScreen, stop } from './agents';
import type { Command } from './command';
import { restartController, runDoctor, showLog, startController } from './controller';
import { askCouncil } from './council';
import { sendMessage } from './messages';
import { newAgent } from './new-agent';
import { newTeam } from './teams';
import { trustRepository } from './trust';

/** Every command. Titles, icons and menus are in package.json; a test keeps the two in step. */
export const COMMANDS: Record<string, Command> = {
  'genie.newAgent': { run: newAgent },
  'genie.newTeam': { run: newTeam },
  'genie.sendMessage': { run: sendMessage },
  'genie.openTerminal': { run: openTerminal },
  'genie.stop': { run: stop },
  'genie.resume': { run: resume },
  'genie.resumeAll': { run: resumeAll },
  'genie.kill': { run: kill },
  'genie.showLastScreen': { run: showLastScreen, readOnly: true },
  'genie.nextNeedsYou': { run: nextNeedsYou, readOnly: true },
  'genie.askCouncil': { run: askCouncil },
  'genie.trustRepository': { run: trustRepository },
  'genie.runDoctor': { run: runDoctor, offline: true },
  'genie.showControllerLog': { run: showLog, readOnly: true, offline: true },
  'genie.startController': { run: startController, readOnly: true, offline: true },
  'genie.restartController': { run: restartController, offline: true },
};
