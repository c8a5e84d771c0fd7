/** The package's version. It is written out because a bundle has no package.json; a test keeps the two equal. */
export const VERSION = '0.1.0';
