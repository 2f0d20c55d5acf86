const MIB = 1024 * 1024;

export const MAX_MESSAGE_BYTES = MIB;
/** All the files of one message together. As base64 they must fit in one request. */
export const MAX_ATTACHED_BYTES = 10 * MIB;
export const MAX_ATTACHED_FILES = 20;
export const MAX_SETTINGS_BYTES = MIB;
export const MAX_NAME_LENGTH = 64;
export const MAX_WISH_BYTES = 2 * MIB;
export const MAX_WISH_GROUPS = 200;
