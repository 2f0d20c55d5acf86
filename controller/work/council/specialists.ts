import { SPECIALIST_NAMES, type Specialist } from '../../../protocol/council';
import { GenieError } from '../../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../../protocol/limits';
import { oneLine } from '../../../protocol/text';
import { suggestion } from '../../support/names';
import architect from './specialists/architect.md';
import benchmarker from './specialists/benchmarker.md';
import deployer from './specialists/deployer.md';
import ergonomist from './specialists/ergonomist.md';
import measurer from './specialists/measurer.md';
import operator from './specialists/operator.md';
import questioner from './specialists/questioner.md';
import sentinel from './specialists/sentinel.md';
import simplifier from './specialists/simplifier.md';
import tracer from './specialists/tracer.md';

export const BRIEFS: Record<Specialist, string> = {
  questioner,
  benchmarker,
  simplifier,
  sentinel,
  ergonomist,
  architect,
  operator,
  deployer,
  measurer,
  tracer,
};

/** The named specialists, without duplicates and ignoring letter case. Without a list, all ten. */
export function chooseSpecialists(given: string[] = SPECIALIST_NAMES): Specialist[] {
  const choices = `Choose from ${SPECIALIST_NAMES.join(', ')}.`;
  const names = given.map((name) => name.trim().toLowerCase()).filter(Boolean);
  if (names.length === 0) throw new GenieError('usage', `The list of members is empty. ${choices}`);
  return [...new Set(names)].map((name) => {
    const known = SPECIALIST_NAMES.find((specialist) => specialist === name);
    if (known) return known;
    throw new GenieError(
      'not_found',
      `The council has no member "${oneLine(name, MAX_NAME_LENGTH)}".${suggestion(name, SPECIALIST_NAMES)} ${choices}`,
    );
  });
}
