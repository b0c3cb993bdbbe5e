// LLVM's answers to the questions that ruleng works out for itself from the imported tables.

#include "importer.h"

#include <random>

namespace {

using Class = const TargetRegisterClass *;

struct Oracle {
  Machine &m;
  raw_ostream &out;
  const TargetRegisterInfo &info = *m.registers;
  std::minstd_rand random{1};

  std::string name(Class rc) const { return rc ? m.className(rc) : "-"; }
  std::string name(unsigned index) const { return index ? info.getSubRegIndexName(index) : "-"; }
  void say(const Words &question, const Words &answer) { out << join(question, " ") << " = " << join(answer, " ") << "\n"; }

#if LLVM_VERSION_MAJOR >= 16
  Class partClass(Class rc, unsigned index) const { return info.getSubRegisterClass(rc, index); }
#else
  Class partClass(Class rc, unsigned index) const {
    unsigned part = rc->getNumRegs() ? unsigned(info.getSubReg(rc->getRegister(0), index)) : 0;
    auto found = find_if(info.regclasses(), [&](Class other) { return other->isAllocatable() && other->contains(part); });
    return found == info.regclass_end() ? nullptr : *found;
  }
#endif

  void aboutRegister(unsigned reg, std::map<std::pair<unsigned, unsigned>, unsigned> &compositions) {
    Words units, parts;
    for (MCRegUnitMaskIterator unit(reg, &info); unit.isValid(); ++unit)
      units.push_back(std::to_string(static_cast<unsigned>((*unit).first)) + ":" + hex((*unit).second));
    say({"units", m.registerName(reg)}, units);
    // Very wide registers are sampled, to keep the output small.
    if (units.size() > 4 && random() % 64)
      return;
    for (unsigned index = 1; index < info.getNumSubRegIndices(); ++index) {
      unsigned part = info.getSubReg(reg, index);
      if (!part)
        continue;
      parts.push_back(name(index) + ":" + std::to_string(part));
      for (MCSubRegIndexIterator inner(part, &info); inner.isValid(); ++inner)
        compositions[{index, inner.getSubRegIndex()}] = info.composeSubRegIndices(index, inner.getSubRegIndex());
    }
    say({"parts", m.registerName(reg)}, parts);
    auto supers = info.superregs(reg);
    say({"supers", m.registerName(reg)}, {std::to_string(std::distance(supers.begin(), supers.end()))});
    if (any_of(info.regclasses(), [&](Class rc) { return rc->contains(reg); }))
      say({"minimal", m.registerName(reg)}, {name(info.getMinimalPhysRegClass(reg))});
  }

  // The indices that every member of each class has.
  std::vector<std::pair<Class, unsigned>> aboutClasses() {
    std::vector<std::pair<Class, unsigned>> projections;
    for (Class rc : info.regclasses()) {
      Words subclasses;
      for (Class sub : info.regclasses())
        if (rc->hasSubClassEq(sub))
          subclasses.push_back(std::to_string(sub->getID()));
      say({"subclasses", name(rc)}, subclasses);
      for (unsigned index = 1; index < info.getNumSubRegIndices(); ++index) {
        // TableGen relates no classes through the parts that exist only to complete a register's units.
#if LLVM_VERSION_MAJOR >= 20
        auto isArtificial = [&](MCPhysReg reg) { return info.getSubReg(reg, index) && info.isArtificial(info.getSubReg(reg, index)); };
#else
        auto isArtificial = [](MCPhysReg) { return false; };
#endif
        Class with = info.getSubClassWithSubReg(rc, index);
        bool isSampled = info.getNumSubRegIndices() <= 64 || random() % 16 == 0;
        if ((with != rc && !isSampled) || any_of(*rc, isArtificial))
          continue;
        if (with == rc)
          projections.push_back({rc, index});
        if (!isSampled)
          continue;
        say({"with_subreg", name(rc), name(index)}, {name(with)});
        if (with && LLVM_VERSION_MAJOR >= 16)
          say({"subreg_class", name(rc), name(index)}, {name(partClass(rc, index))});
      }
    }
    return projections;
  }

  void aboutPairs(const std::vector<std::pair<Class, unsigned>> &projections) {
    for (int round = 0; round < 20000 && !projections.empty(); ++round) {
      auto [a, indexA] = projections[random() % projections.size()];
      auto [b, indexB] = projections[random() % projections.size()];
      Class any = info.getRegClass(random() % info.getNumRegClasses()), part = partClass(b, indexB);
      say({"common_subclass", name(a), name(any)}, {name(info.getCommonSubClass(a, any))});
      for (Class candidate : {any, part})
        if (candidate)
          say({"matching", name(a), name(candidate), name(indexA)}, {name(info.getMatchingSuperRegClass(a, candidate, indexA))});
      if (round % 4 || info.getSubRegIdxSize(indexA) != info.getSubRegIdxSize(indexB))
        continue;
      unsigned atA = 0, atB = 0;
      Class both = info.getCommonSuperRegClass(a, indexA, b, indexB, atA, atB);
      say({"common_super", name(a), name(indexA), name(b), name(indexB)}, both ? Words{name(both), name(atA), name(atB)} : Words{"-"});
    }
  }
};

} // namespace

void writeAnswers(Machine &m, raw_ostream &out) {
  Oracle oracle{m, out};
  std::map<std::pair<unsigned, unsigned>, unsigned> compositions;
  MachineFunction &function = m.function();
  BitVector reserved = m.registers->getReservedRegs(function);
  for (unsigned reg = 1; reg < m.registers->getNumRegs(); ++reg) {
    oracle.aboutRegister(reg, compositions);
    oracle.say({"reserved", m.registerName(reg)}, {reserved[reg] ? "true" : "false"});
  }
  for (auto [pair, result] : compositions) {
    LaneBitmask inner = m.registers->getSubRegIndexLaneMask(pair.second);
    oracle.say({"compose", oracle.name(pair.first), oracle.name(pair.second)},
               {oracle.name(result), hex(m.registers->composeSubRegIndexLaneMask(pair.first, inner))});
  }
  oracle.aboutPairs(oracle.aboutClasses());
}
