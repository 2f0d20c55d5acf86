// create-database.js <archive> <folder>. A program of its own, so that the controller never holds the 40 MB.
import { readFile } from 'node:fs/promises';
import { messageOf } from '../../../protocol/errors';
import { unpackFolder } from './folder-archive';

const [archive = '', folder = ''] = process.argv.slice(2);
readFile(archive)
  .then((content) => unpackFolder(content, folder))
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  });
