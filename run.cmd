@echo off
rem The twin of ./run for Windows: .\run.cmd tumble demo
rem python.org installs the launcher py. Other distributions put python on the path.
py -3 --version >nul 2>nul
if errorlevel 1 (python "%~dp0run" %*) else (py -3 "%~dp0run" %*)
