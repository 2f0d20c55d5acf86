// empty-database.ts <archive>. Running initdb takes seconds and 1 GB of memory, so the build does it for everyone.
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { packFolder } from '../controller/system/store/folder-archive';
import { startPglite } from '../controller/system/store/pglite';

async function main(archive: string): Promise<void> {
  const folder = mkdtempSync(`${archive}-`);
  await (await startPglite(folder, { durable: false })).close();
  writeFileSync(`${folder}.tmp`, packFolder(folder));
  renameSync(`${folder}.tmp`, archive);
  rmSync(folder, { recursive: true });
  process.exit(0);
}

void main(process.argv[2]!);
