package demand

// Leftover is a need that no ask starts with. A demand gains it on its way past a spent budget
// whose work runs last, and may then take only room that nobody else wants.
const Leftover Needs = 1 << 7
