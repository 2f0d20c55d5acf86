import { z } from 'zod';
import type { RoleView } from '../../protocol/methods/agents';
import { BUILT_IN_ROLES } from './built-in-roles';
import { splitFrontMatter } from './front-matter';

export interface Role {
  name: string;
  description: string;
  instructions: string;
}

const profile = z.object({ description: z.string() });

const BUILT_IN = Object.entries(BUILT_IN_ROLES).map(([name, markdown]): Role => {
  const { data, body } = splitFrontMatter(markdown);
  return { name, description: profile.parse(data).description, instructions: body };
});

export function findRole(name: string): Role | undefined {
  return BUILT_IN.find((role) => role.name === name.toLowerCase());
}

export function listRoles(): RoleView[] {
  return BUILT_IN.map(({ name, description }) => ({ name, description }));
}
