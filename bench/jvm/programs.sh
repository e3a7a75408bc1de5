# shellcheck shell=bash
# The real programs that the JVM agent is timed and checked on. JAVA names the JVM; the default is `java`.
JAVA=${JAVA:-java}
PROGRAMS_SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/Programs.java")
PROGRAMS_JARS=$(printf '/usr/share/java/%s.jar:' commons-compress js h2)$(echo /usr/share/java/lucene-core-8*.jar)

# packages_of PROGRAM prints the package that holds its code.
packages_of() {
    case $1 in
    bzip2) echo org.apache.commons ;;
    rhino*) echo org.mozilla ;;
    h2) echo org.h2 ;;
    lucene) echo org.apache.lucene ;;
    javac) echo com.sun.tools.javac ;;
    esac
}

# compile_programs FOLDER sets RUN_PROGRAMS to the arguments that make java run them.
compile_programs() {
    javac --release 17 -proc:none -cp "$PROGRAMS_JARS" -d "$1" "$PROGRAMS_SOURCE"
    # shellcheck disable=SC2034 # For the script that reads this file.
    RUN_PROGRAMS=(-cp "$1:$PROGRAMS_JARS" "-Dsource=$PROGRAMS_SOURCE" Programs)
}
