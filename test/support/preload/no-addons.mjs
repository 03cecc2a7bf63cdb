// Stands for a system on which no native addon can be loaded.
process.dlopen = () => {
  throw new Error('Exec format error');
};
